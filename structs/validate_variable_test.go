package structs

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

func TestValidateVariable(t *testing.T) {
	validate := func(path string, items map[string]string) error {
		return (&Variable{VariableInfo{VariableKey: VariableKey{Path: path}}, items}).Validate()
	}
	item := func(value string) map[string]string { return map[string]string{"k": value} }
	for _, path := range []string{"a~b_C-1/d", "nomadic", "nomad/jobs", "nomad/jobs/a/b/c/d", "nomad/job-templates/a", strings.Repeat("a", 128)} {
		must.NoError(t, validate(path, item(strings.Repeat("x", maxVariableBytes-1))))
	}
	for want, paths := range map[string][]string{
		"is not a variable's path": {"", "a.b", "a b", "é", strings.Repeat("a", 129)},
		"remove the extra one":     {"/a", "a/", "a//b"},
		"is reserved":              {"nomad", "nomad/x", "nomad/job-templates", "nomad/job-templates/a/b"},
	} {
		for _, path := range paths {
			mustHaveOnly(t, validate(path, item("")), want)
		}
	}
	mustHaveOnly(t, validate("a", nil), "there are none")
	mustHaveOnly(t, validate("a", item(strings.Repeat("x", maxVariableBytes))), "hold 65537 bytes")
	binary := validate("a", item("hunter2\xff"))
	mustHaveOnly(t, binary, `"k" is not UTF-8`)
	must.StrNotContains(t, binary.Error(), "hunter2")
}

package agentconfig

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sched/drover/structs"
)

func TestANamespaceReadsTheSameHoweverItIsWritten(t *testing.T) {
	const spec = "# Ours.\nname = \"team\"\ndescription = \"Café\"\nmeta {\n  \"Cost.Centre\" = 7\n}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(spec)
	must.NoError(t, err)
	for _, src := range []string{
		spec, "\uFEFF" + strings.ReplaceAll(spec, "\n", "\r\n"), strings.ReplaceAll(spec, "\n", "\r"), utf16,
		`{"Name": "team", "Description": "Café", "Meta": {"Cost.Centre": "7"}, "Quota": "", "CreateIndex": 4,
		  "Capabilities": {"EnabledTaskDrivers": null}, "NodePoolConfiguration": null}`,
	} {
		namespace, err := ParseNamespace("f", []byte(src))
		must.NoError(t, err)
		must.Eq(t, structs.Namespace{Name: "team", Description: "Café", Meta: map[string]string{"Cost.Centre": "7"}}, namespace)
	}
}

func TestANamespaceHasAQuotaAndAWeight(t *testing.T) {
	for _, src := range []string{
		"name = \"team\"\nweight = 3\nquota {\n  memory = 512\n  devices = 0\n}",
		`{"Name": "team", "Quota": "", "Weight": 3, "QuotaLimits": {"CPU": null, "MemoryMB": 512, "Devices": 0}, "Usage": {"Share": 0.5}}`,
	} {
		namespace, err := ParseNamespace("f", []byte(src))
		must.NoError(t, err)
		must.Eq(t, structs.Namespace{Name: "team", Weight: 3, Quota: structs.Quota{MemoryMB: new(512), Devices: new(0)}}, namespace)
	}
}

func TestFaultsOfANamespace(t *testing.T) {
	for want, src := range map[string]string{
		`f: missing a name`: `description = "x"`,
		`f:2: descrption: unknown key (did you mean "description"?)`:  "name = \"a\"\ndescrption = \"x\"",
		`f:1: capabilities: drover would not enforce this`:            `capabilities { disabled_task_drivers = ["raw_exec"] }`,
		`f:3: quota.cpu: must be a whole number, 0 or more, not "-1"`: "name = \"a\"\nquota {\ncpu = -1\n}",
		`f:1: quota.memroy: unknown key (did you mean "memory"?)`:     `quota { memroy = 1 }`,
		`f:1: quota: drover has no named quotas`:                      `quota = "small"`,
		`f:1: weight: must be`:                                        `weight = 0`,
		`f:1: meta.a: must be a single value`:                         `meta { a = [1] }`,
		`larger than the limit of 256 KiB`:                            strings.Repeat("[", maxFileBytes+1),
	} {
		_, err := ParseNamespace("f", []byte(src))
		must.ErrorContains(t, err, want)
	}
}

package doctest

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/shoenig/test"

	"github.com/drover-sched/drover/internal/apijob"
)

func TestTheReferenceHasEveryOwnField(t *testing.T) {
	t.Parallel()
	reference := read(t, "docs/job-reference.md")
	var check func(reflect.Type)
	check = func(block reflect.Type) {
		for field := range block.Fields() {
			name, kind, _ := strings.Cut(field.Tag.Get("hcl"), ",")
			if kind == "label" {
				name = strings.ToUpper(name)
			}
			// The columns are the field, its JSON name, its type, its default and its meaning.
			row := regexp.MustCompile("(?m)^\\| `" + name + "` \\| `" + field.Name + "` \\| [^|]+ \\| [^|]+ \\| .*\\]\\(")
			test.True(t, row.MatchString(reference), test.Sprintf("%s.%s has no whole row with a link", block.Name(), field.Name))

			inner := field.Type
			for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			if inner.Kind() == reflect.Struct {
				check(inner)
			}
		}
	}
	check(reflect.TypeFor[apijob.OwnJob]())
	check(reflect.TypeFor[apijob.OwnGroup]())
	check(reflect.TypeFor[apijob.OwnResources]())
}

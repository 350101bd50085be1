package layout

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test"
	"github.com/shoenig/test/must"
)

// description has a line for each thing that a program can rely on in a package. A compatible
// change only adds lines, so an interface, which a new method would break, is a single one.
type description struct {
	pkg   *types.Package
	lines []string
}

func describePackage(pkg *types.Package) []string {
	d := &description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			d.object(pkg.Scope().Lookup(name))
		}
	}
	return d.lines
}

func (d *description) addf(format string, args ...any) {
	d.lines = append(d.lines, strings.TrimPrefix(d.pkg.Path(), modulePrefix)+": "+fmt.Sprintf(format, args...))
}

func (d *description) object(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		d.addf("const %s %s = %s", object.Name(), d.name(object.Type()), object.Val().ExactString())
	case *types.Var:
		d.addf("var %s %s", object.Name(), d.name(object.Type()))
	case *types.Func:
		d.addf("func %s%s", object.Name(), d.signature(object.Signature()))
	case *types.TypeName:
		d.namedType(object)
	}
}

func (d *description) namedType(object *types.TypeName) {
	name := object.Name()
	// An alias of an internal type is how users name that type, so it is described in full.
	if target := d.name(types.Unalias(object.Type())); object.IsAlias() && !strings.Contains(target, "internal/") {
		d.addf("type %s = %s", name, target)
		return
	}
	switch underlying := object.Type().Underlying().(type) {
	case *types.Interface:
		d.addf("type %s interface { %s }", name, strings.Join(d.methods(underlying), "; "))
		return
	case *types.Struct:
		d.addf("type %s struct", name)
		d.fields(name, underlying)
	default:
		d.addf("type %s %s", name, d.name(underlying))
	}
	ofValue := d.methods(object.Type())
	for _, method := range d.methods(types.NewPointer(object.Type())) {
		if slices.Contains(ofValue, method) {
			d.addf("method %s.%s", name, method)
		} else {
			d.addf("method (*%s).%s", name, method)
		}
	}
}

func (d *description) fields(owner string, record *types.Struct) {
	for field := range record.Fields() {
		if field.Exported() {
			d.addf("field %s.%s %s", owner, field.Name(), d.name(field.Type()))
		} else if inner, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() {
			d.fields(owner, inner)
		}
	}
}

func (d *description) methods(t types.Type) (methods []string) {
	for selection := range types.NewMethodSet(t).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			methods = append(methods, method.Name()+d.signature(method.Signature()))
		}
	}
	return methods
}

// signature leaves out the names of parameters, which may change.
func (d *description) signature(s *types.Signature) string {
	params := d.names(s.Params())
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	return strings.TrimSpace(fmt.Sprintf("(%s) %s", strings.Join(params, ", "), strings.Join(d.names(s.Results()), ", ")))
}

func (d *description) names(tuple *types.Tuple) (names []string) {
	for variable := range tuple.Variables() {
		names = append(names, d.name(variable.Type()))
	}
	return names
}

func (d *description) name(t types.Type) string {
	if signature, isFunc := t.(*types.Signature); isFunc {
		return "func" + d.signature(signature)
	}
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == d.pkg {
			return ""
		}
		return strings.TrimPrefix(pkg.Path(), modulePrefix)
	})
}

func TestADescriptionHasAllThatAProgramCanRelyOn(t *testing.T) {
	const code = `package p
		const Limit = 3
		type Driver interface{ Stop(name string) error }
		type base struct{ ID string }
		type Job struct{ base; Each func(i int); hidden int }
		func (j *Job) Scale(group string, counts ...int) {}
		func (j Job) Name() string { return "" }
		func (j Job) hide() {}`
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, "p.go", code, 0)
	must.NoError(t, err)
	pkg, err := new(types.Config).Check("p", files, []*ast.File{syntax}, nil)
	must.NoError(t, err)

	test.Eq(t, []string{
		"p: type Driver interface { Stop(string) error }",
		"p: type Job struct",
		"p: field Job.ID string",
		"p: field Job.Each func(int)",
		"p: method Job.Name() string",
		"p: method (*Job).Scale(string, ...int)",
		"p: const Limit untyped int = 3",
	}, describePackage(pkg))
}

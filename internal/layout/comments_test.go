package layout

import (
	"go/ast"
	"testing"

	"github.com/shoenig/test"
)

func TestEveryPublicNameHasADocComment(t *testing.T) {
	for _, file := range sources(t) {
		if !file.isPublic() {
			continue
		}
		for _, name := range undocumented(file) {
			t.Errorf("%s: %s has no comment", file.name, name)
		}
	}
}

// undocumented returns the exported names of a file that have no comment of their own.
// Constants and variables may share that of their group.
func undocumented(file source) (names []string) {
	for _, decl := range file.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Doc == nil && decl.Name.IsExported() && receiverIsExported(decl) {
				names = append(names, decl.Name.Name)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				names = append(names, undocumentedIn(spec, decl.Doc)...)
			}
		}
	}
	return names
}

func undocumentedIn(spec ast.Spec, group *ast.CommentGroup) (names []string) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		return exportedUnless("", spec.Names, group, spec.Doc, spec.Comment)
	case *ast.TypeSpec:
		if !spec.Name.IsExported() {
			return nil
		}
		names = exportedUnless("", []*ast.Ident{spec.Name}, group, spec.Doc, spec.Comment)
		for _, member := range members(spec.Type) {
			names = append(names, exportedUnless(spec.Name.Name+".", member.Names, member.Doc, member.Comment)...)
		}
	}
	return names
}

// exportedUnless returns the exported ones of some names, unless any of the comments is there.
func exportedUnless(prefix string, idents []*ast.Ident, comments ...*ast.CommentGroup) (names []string) {
	for _, comment := range comments {
		if comment != nil {
			return nil
		}
	}
	for _, ident := range idents {
		if ident.IsExported() {
			names = append(names, prefix+ident.Name)
		}
	}
	return names
}

func members(definition ast.Expr) []*ast.Field {
	switch definition := definition.(type) {
	case *ast.StructType:
		return definition.Fields.List
	case *ast.InterfaceType:
		return definition.Methods.List
	}
	return nil
}

// receiverIsExported is also true of a function that has none.
func receiverIsExported(function *ast.FuncDecl) bool {
	if function.Recv == nil {
		return true
	}
	for node := range ast.Preorder(function.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.IsExported()
		}
	}
	return false
}

func TestMissingCommentsAreFound(t *testing.T) {
	const code = `package p
		// Limits.
		const ( Low = 1; High = 2 )
		var Default int
		// Job is a job.
		type Job struct {
			ID string // unique
			Name string
			hidden int
		}
		func (j *Job) Copy() {}
		type row struct{ Key string }
		func (r row) String() {}`
	test.Eq(t, []string{"Default", "Job.Name", "Copy"}, undocumented(mustParse(t, "p.go", code)))
}

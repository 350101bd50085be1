package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/shoenig/test/must"
)

const (
	modulePrefix = "github.com/drover-sched/drover/"
	moduleRoot   = "../.."
)

// source is a Go file that is not a test, for whichever platform.
type source struct {
	name   string // from the module's root
	syntax *ast.File
}

// pkg returns the file's package, from the module's root.
func (s source) pkg() string { return path.Dir(s.name) }

// isPublic reports whether another module can import the file's package.
func (s source) isPublic() bool {
	return s.syntax.Name.Name != "main" && !slices.Contains(strings.Split(s.pkg(), "/"), "internal")
}

// imports maps the name that the file uses for each package to its path.
func (s source) imports() map[string]string {
	paths := map[string]string{}
	for _, spec := range s.syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(strings.TrimSuffix(imported, "/v2"))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == "_" { // There may be several.
			name = imported
		}
		paths[name] = imported
	}
	return paths
}

func parse(name, text string) (source, error) {
	syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
	return source{name, syntax}, err
}

func mustParse(t *testing.T, name, text string) source {
	t.Helper()
	file, err := parse(name, text)
	must.NoError(t, err)
	return file
}

var readSources = sync.OnceValues(func() (files []source, err error) {
	tree := os.DirFS(moduleRoot)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parse(name, string(text))
		files = append(files, file)
		return err
	})
	return files, err
})

func sources(t *testing.T) []source {
	t.Helper()
	files, err := readSources()
	must.NoError(t, err)
	must.SliceNotEmpty(t, files)
	return files
}

// within reports whether a package is the one named or, if the name ends in "/...", under it.
func within(pkg, pattern string) bool {
	root, isTree := strings.CutSuffix(pattern, "/...")
	return pkg == root || isTree && strings.HasPrefix(pkg, root+"/")
}

package layout

import (
	"bytes"
	"flag"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

var rewrite = flag.Bool("rewrite", false, "add what is newly exported to "+promisedFile)

// promisedFile has a line for each exported name. Lines are added to it, and never changed or removed.
const promisedFile = "testdata/api.txt"

func TestTheExportedAPIOnlyGrows(t *testing.T) {
	text, err := os.ReadFile(promisedFile)
	must.NoError(t, err)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	exported := exportedAPI(t)

	for _, line := range without(promised, exported) {
		t.Errorf("promised, but changed or gone: %s", line)
	}
	added := without(exported, promised)
	if *rewrite {
		all := slices.Sorted(slices.Values(slices.Concat(promised, added)))
		must.NoError(t, os.WriteFile(promisedFile, []byte(strings.Join(all, "\n")+"\n"), 0o644))
		return
	}
	for _, line := range added {
		t.Errorf("unexport this, or promise it for good with -rewrite: %s", line)
	}
}

// privateType matches one that users cannot import, or that Nomad may change.
var privateType = regexp.MustCompile(`\binternal/|hashicorp/nomad/`)

func TestTheExportedAPINamesNoPrivateType(t *testing.T) {
	for _, line := range exportedAPI(t) {
		if privateType.MatchString(line) {
			t.Error(line)
		}
	}
}

func without(lines, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(others, line)
		return found
	})
}

// exportedAPI describes every package that another module can import.
func exportedAPI(t *testing.T) (lines []string) {
	t.Helper()
	var public []string
	for _, file := range sources(t) {
		if file.isPublic() {
			public = append(public, modulePrefix+file.pkg())
		}
	}
	public = slices.Compact(slices.Sorted(slices.Values(public)))
	compiled := compile(t, public)
	for _, path := range public {
		pkg, err := compiled.Import(path)
		must.NoError(t, err)
		lines = append(lines, describePackage(pkg)...)
	}
	return lines
}

// compile returns an importer of the compiler's own description of some packages.
func compile(t *testing.T, paths []string) types.Importer {
	t.Helper()
	var stderr bytes.Buffer
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	list.Stderr = &stderr
	listed, err := list.Output()
	must.NoError(t, err, must.Sprint(&stderr))

	files := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
}

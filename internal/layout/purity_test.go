package layout

import (
	"fmt"
	"go/ast"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test"
)

// deciders are the packages that must be pure, as must every package of ours that they import.
var deciders = []string{"structs", "reconcile", "state", "scheduler", "eval_broker", "plan", "internal/engine"}

// pureImports is all that they may import from outside the module. With raft and the logger,
// as with package io, they use only what their caller hands them.
var pureImports = []string{
	"bytes", "cmp", "container/heap", "context", "crypto/sha256", "crypto/subtle", "encoding/binary", "encoding/hex",
	"encoding/json", "errors", "fmt", "hash/maphash", "io", "io/fs", "iter", "maps", "math", "math/bits", "math/rand/v2",
	"net/netip", "net/url", "path", "reflect", "regexp", "runtime/debug", "slices", "sort", "strconv", "strings", "sync",
	"sync/atomic", "time", "time/tzdata", "unicode", "unicode/utf8",

	"github.com/agext/levenshtein", "github.com/hashicorp/cronexpr", "github.com/hashicorp/go-hclog",
	"github.com/hashicorp/go-memdb", "github.com/hashicorp/go-version", "github.com/hashicorp/raft",
	"github.com/klauspost/compress/s2", "github.com/tinylib/msgp/msgp",
}

// impure has, for the imports that are only partly pure, a test for the names that are not.
var impure = map[string]func(name string) bool{
	"time":                          oneOf("Now", "Since", "Until", "Sleep", "After", "AfterFunc", "NewTimer", "NewTicker", "Tick", "Local"),
	"context":                       oneOf("WithTimeout", "WithTimeoutCause", "WithDeadline", "WithDeadlineCause", "AfterFunc"),
	"fmt":                           oneOf("Print", "Printf", "Println", "Scan", "Scanf", "Scanln"),
	"sync":                          oneOf("WaitGroup"),
	"math/rand/v2":                  noneOf("New", "NewPCG", "PCG", "Rand"),
	"runtime/debug":                 noneOf("Stack"),
	"github.com/hashicorp/go-hclog": noneOf("Logger", "NewNullLogger"),
}

func oneOf(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

func noneOf(names ...string) func(string) bool {
	return func(name string) bool { return !slices.Contains(names, name) }
}

// impurities returns how a file could reach a clock, a goroutine, I/O or global randomness.
func impurities(file source) (found []string) {
	imports := map[string]string{}
	for name, imported := range file.imports() {
		imports[strings.TrimPrefix(name, "go-")] = imported
		if !strings.HasPrefix(imported, modulePrefix) && !slices.Contains(pureImports, imported) {
			found = append(found, "imports "+imported)
		}
	}
	for node := range ast.Preorder(file.syntax) {
		switch node := node.(type) {
		case *ast.GoStmt:
			found = append(found, "starts a goroutine")
		case *ast.SelectorExpr:
			if pkg, ok := node.X.(*ast.Ident); ok && impure[imports[pkg.Name]] != nil && impure[imports[pkg.Name]](node.Sel.Name) {
				found = append(found, fmt.Sprintf("uses %s.%s", pkg.Name, node.Sel.Name))
			}
		}
	}
	return found
}

// closure returns the files of some packages, and of every package of ours that they depend on.
func closure(all []source, roots []string) (files []source) {
	pkgs := slices.Clone(roots)
	for i := 0; i < len(pkgs); i++ {
		for _, file := range all {
			if file.pkg() != pkgs[i] {
				continue
			}
			files = append(files, file)
			for _, imported := range file.imports() {
				if pkg, ours := strings.CutPrefix(imported, modulePrefix); ours && !slices.Contains(pkgs, pkg) {
					pkgs = append(pkgs, pkg)
				}
			}
		}
	}
	return files
}

func TestDecidingCodeHasNoClockGoroutineOrIO(t *testing.T) {
	var checked []string
	for _, file := range closure(sources(t), deciders) {
		checked = append(checked, path.Dir(file.name))
		for _, impurity := range impurities(file) {
			t.Errorf("%s %s", file.name, impurity)
		}
	}
	test.SliceContainsSubset(t, checked, deciders)
	test.SliceContains(t, checked, "internal/deploy", test.Sprint("the controllers are reached through the engine"))
}

func TestImpuritiesAreFound(t *testing.T) {
	for code, want := range map[string][]string{
		`import "time"; var d = time.Second`:                              nil,
		`import clock "time"; var now = clock.Now`:                        {"uses clock.Now"},
		`import "math/rand/v2"; var n = rand.IntN(2)`:                     {"uses rand.IntN"},
		`import "github.com/hashicorp/go-hclog"; var l = hclog.Default()`: {"uses hclog.Default"},
		`import _ "os"`:       {"imports os"},
		`func f() { go f() }`: {"starts a goroutine"},
	} {
		test.Eq(t, want, impurities(mustParse(t, "a.go", "package p; "+code)), test.Sprint(code))
	}
}

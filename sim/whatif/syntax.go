package whatif

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

// The limits on a cluster file or a file of changes.
const (
	maxFileBytes = 256 << 10
	maxDepth     = 16 // of brackets
	maxDigits    = 18
)

// block is one at the top of a file.
type block struct{ *hclsyntax.Block }

// readBlocks returns a file's blocks in order, all of which are of the given kinds.
func readBlocks(path string, kinds []string) ([]block, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, structs.ErrInvalid.Withf("%s:1: %v; save the file as UTF-8", path, err)
	}
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if err := checkTokens(path, text); err != nil {
		return nil, err
	}
	file, diags := hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, firstOf(diags)
	}
	body := file.Body.(*hclsyntax.Body)
	diags = hclsyntax.VisitAll(body, checkExpression)
	for _, argument := range body.Attributes {
		diags = diags.Extend(fault(argument.NameRange, "%s is outside any block; the file takes the blocks %s", argument.Name, strings.Join(kinds, ", ")))
	}
	var blocks []block
	for _, b := range body.Blocks {
		if blocks = append(blocks, block{b}); !slices.Contains(kinds, b.Type) {
			diags = diags.Extend(fault(b.TypeRange, "unknown block %q%s; the file takes %s", b.Type, suggest.Hint(b.Type, kinds), strings.Join(kinds, ", ")))
		}
	}
	return blocks, firstOf(diags)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if bytes.HasPrefix(text, []byte("\x1f\x8b")) {
		return nil, structs.ErrInvalid.Withf("%s:1: this is a snapshot or another compressed file, and not HCL", path)
	}
	if len(text) > maxFileBytes {
		return nil, structs.ErrInvalid.Withf("%s:1: the file is larger than the limit of %d KiB", path, maxFileBytes>>10)
	}
	return text, err
}

const onlyLiterals = "the file takes plain values, and no expressions"

// checkTokens bounds the work of parsing, and that of converting numbers.
func checkTokens(path string, text []byte) error {
	tokens, _ := hclsyntax.LexConfig(text, path, hcl.InitialPos) // the parser reports bad ones
	depth := 0
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack:
			if depth++; depth > maxDepth {
				return firstOf(fault(token.Range, "nested deeper than the limit of %d levels", maxDepth))
			}
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack:
			depth = max(0, depth-1)
		case hclsyntax.TokenNumberLit:
			if len(token.Bytes) > maxDigits || bytes.ContainsAny(token.Bytes, "eE") {
				return firstOf(fault(token.Range, "write a number as up to %d digits", maxDigits))
			}
		case hclsyntax.TokenMinus:
			if i == 0 || tokens[i-1].Type != hclsyntax.TokenEqual {
				return firstOf(fault(token.Range, onlyLiterals))
			}
		case hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl, hclsyntax.TokenBang, hclsyntax.TokenQuestion:
			return firstOf(fault(token.Range, onlyLiterals))
		}
	}
	return nil
}

func checkExpression(node hclsyntax.Node) (diags hcl.Diagnostics) {
	switch node := node.(type) {
	case *hclsyntax.ForExpr, *hclsyntax.BinaryOpExpr:
		return fault(node.Range(), onlyLiterals)
	case *hclsyntax.ScopeTraversalExpr:
		return fault(node.Range(), "text that begins with %s needs double quotes", node.Traversal.RootName())
	case *hclsyntax.ObjectConsExpr:
		seen := map[string]bool{}
		for _, item := range node.Items {
			var key string
			if !gohcl.DecodeExpression(item.KeyExpr, nil, &key).HasErrors() && seen[key] {
				diags = diags.Extend(fault(item.KeyExpr.Range(), "the key %q is given twice", key))
			}
			seen[key] = true
		}
	}
	return diags
}

func fault(at hcl.Range, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: fmt.Sprintf(format, args...), Subject: &at}}
}

// firstOf returns the earliest fault in the file, or nil.
func firstOf(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	// A missing argument is often a misspelt one, which says more.
	rank := func(d *hcl.Diagnostic) int {
		if strings.HasPrefix(d.Summary, "Missing required") {
			return 2*maxFileBytes + d.Subject.Start.Byte
		}
		return d.Subject.Start.Byte
	}
	first := slices.MinFunc(diags, func(a, b *hcl.Diagnostic) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Detail, b.Detail))
	})
	return structs.ErrInvalid.Withf("%s: %.1000s", placeOf(*first.Subject), strings.TrimSuffix(first.Summary+": "+first.Detail, ": "))
}

func placeOf(at hcl.Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }

// decode fills a struct from the block, which must have one label if that is given a meaning, and otherwise none.
func (b block) decode(labelMeaning string, into any) (label string, err error) {
	switch {
	case labelMeaning == "" && len(b.Labels) > 0:
		return "", b.faultf("", "%s takes no label", b.Type)
	case labelMeaning != "" && (len(b.Labels) != 1 || b.Labels[0] == ""):
		return "", b.faultf("", `%s takes one label, as in: %s "%s" {}`, b.Type, b.Type, labelMeaning)
	}
	return strings.Join(b.Labels, ""), firstOf(gohcl.DecodeBody(b.Body, nil, into))
}

// place returns the file and line of a field, or of as much of the way to it as the block has.
func (b block) place(field ...string) string {
	body, at := b.Body, b.TypeRange
	for _, name := range field {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "node_"), "scheduler_") // as an agent's configuration spells it
		if argument := body.Attributes[name]; argument != nil {
			return placeOf(argument.NameRange)
		}
		if i := slices.IndexFunc(body.Blocks, func(inner *hclsyntax.Block) bool { return inner.Type == name }); i >= 0 {
			body, at = body.Blocks[i].Body, body.Blocks[i].TypeRange
		}
	}
	return placeOf(at)
}

func (b block) faultf(field, format string, args ...any) error {
	return structs.ErrInvalid.Withf("%s: %s", b.place(field), fmt.Sprintf(format, args...))
}

// locate puts a place before an error, which may be nil, about what the block describes.
func (b block) locate(err error) error {
	if refusal, ok := errors.AsType[*structs.Error](err); ok && len(refusal.Problems) > 0 {
		problem := refusal.Problems[0]
		return refusal.Kind.Withf("%s: %s", b.place(problem.Field...), problem)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", b.place(), err)
	}
	return nil
}

// duration reads a field's text, of which none means 0.
func (b block) duration(field, text string) (time.Duration, error) {
	d, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil {
		return 0, b.faultf(field, `%q is not a duration, such as "10m"`, text)
	}
	return d, nil
}

// job reads the job file that the block names. Paths start at the folder of the block's own file.
func (b block) job() (*structs.Job, error) {
	var inputs struct {
		Vars     map[string]string `hcl:"vars,optional"`
		VarFiles []string          `hcl:"var_files,optional"`
	}
	path, err := b.decode("web.nomad.hcl", &inputs)
	if err != nil {
		return nil, err
	}
	options := jobspec.Options{BaseDir: filepath.Dir(b.TypeRange.Filename)}
	resolve := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(options.BaseDir, path)
	}
	for name, value := range inputs.Vars {
		options.Vars = append(options.Vars, name+"="+value)
	}
	slices.Sort(options.Vars)
	for _, name := range inputs.VarFiles {
		text, err := readFile(resolve(name))
		if err != nil {
			return nil, b.faultf("var_files", "%v", err)
		}
		options.VarFiles = append(options.VarFiles, jobspec.VarFile{Name: resolve(name), Text: text})
	}
	job, err := jobspec.Load(resolve(path), options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.place(), err)
	}
	return job, nil
}

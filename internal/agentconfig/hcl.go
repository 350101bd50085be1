package agentconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/hcl/scanner"
	hclstrconv "github.com/hashicorp/hcl/hcl/strconv"
	"github.com/hashicorp/hcl/hcl/token"
)

// parseHCL reads HCL 1, which is what agent configurations are written in:
// unlike HCL 2, it allows quoted keys in a block and leaves ${...} alone.
func parseHCL(filename string, text []byte) (*entry, error) {
	if line, found := missingValue(text); found {
		return nil, fmt.Errorf("%s:%d: a value is missing after =", filename, line)
	}
	file, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*parser.PosError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", filename, syntax.Pos.Line, withoutValue(syntax.Err))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", filename, withoutValue(err))
	}
	root := &entry{where: filename}
	return root, hclFile(filename).fill(root, file.Node)
}

// withoutValue rewords the parser's errors that quote the file, as a value may be a secret.
func withoutValue(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "Unknown token"):
		return errors.New("a value must be a number, true, false, or text between double quotes")
	case strings.Contains(text, "expected start of object"):
		return errors.New("a key must be followed by = or {")
	}
	return err
}

// missingValue finds an = that ends its block or file, which the parser would skip.
func missingValue(text []byte) (line int, found bool) {
	tokens := scanner.New(text)
	tokens.Error = func(token.Pos, string) {} // the parser reports these
	for previous := (token.Token{}); previous.Type != token.EOF; {
		next := tokens.Scan()
		if previous.Type == token.ASSIGN && (next.Type == token.RBRACE || next.Type == token.EOF) {
			return previous.Pos.Line, true
		}
		if next.Type != token.COMMENT {
			previous = next
		}
	}
	return 0, false
}

type hclFile string

func (f hclFile) at(node ast.Node) string { return fmt.Sprintf("%s:%d", f, node.Pos().Line) }

func (f hclFile) fill(e *entry, node ast.Node) (err error) {
	switch node := node.(type) {
	case *ast.LiteralType:
		e.text, err = tokenText(e, node.Token)
	case *ast.ListType:
		e.kind = listKind
		for _, item := range node.List {
			err = errors.Join(err, f.fill(e.addItem(f.at(item)), item))
		}
	case *ast.ObjectType:
		return f.fill(e, node.List)
	case *ast.ObjectList:
		e.kind = blockKind
		for _, item := range node.Items {
			err = errors.Join(err, f.fillKey(e, item))
		}
	}
	return err
}

func (f hclFile) fillKey(e *entry, item *ast.ObjectItem) error {
	for _, key := range item.Keys {
		name, err := tokenText(e, key.Token)
		if err != nil {
			return err
		}
		e = e.add(name, f.at(item))
	}
	return f.fill(e, item.Val)
}

// tokenText avoids Token.Value where that panics: on a bad escape or a huge number.
func tokenText(e *entry, t token.Token) (string, error) {
	switch t.Type {
	case token.STRING:
		text, err := hclstrconv.Unquote(t.Text)
		if err != nil {
			return "", e.faultf("the string has an invalid escape; write a backslash as \\\\")
		}
		return text, nil
	case token.HEREDOC:
		return fmt.Sprint(t.Value()), nil
	}
	return t.Text, nil
}

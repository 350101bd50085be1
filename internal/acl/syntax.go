package acl

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
)

// entry is a key with its texts or, if it is a block, its own entries. A label is
// a block like any other, so all the ways to write one in HCL and JSON read alike.
type entry struct {
	key     string
	line    int // 0 in JSON
	isBlock bool
	texts   []string
	entries []entry
}

func (e entry) faultf(format string, args ...any) error {
	return errors.New(e.remark(fmt.Sprintf(format, args...)))
}

func (e entry) remark(text string) string {
	if e.line == 0 {
		return fmt.Sprintf("%.80s: %s", e.key, text)
	}
	return fmt.Sprintf("line %d: %.80s: %s", e.line, e.key, text)
}

// parseEntries reads HCL 1, which is what policies are written in, or JSON.
func parseEntries(text string) (_ []entry, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The library panics on some malformed values.
			err = fmt.Errorf("%.200v", cause)
		}
	}()
	text = strings.TrimPrefix(text, "\uFEFF")
	if strings.HasPrefix(strings.TrimSpace(text), "{") { // The library would skip what it cannot read.
		if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
			return nil, err
		}
	}
	file, err := hcl.Parse(text)
	if err != nil {
		return nil, err
	}
	var root entry
	err = root.fill(file.Node)
	return root.entries, err
}

func (e *entry) fill(node ast.Node) (err error) {
	switch node := node.(type) {
	case *ast.LiteralType:
		text, isText := node.Token.Value().(string)
		if !isText {
			return e.faultf("must be text in quotes")
		}
		e.texts = append(e.texts, text)
	case *ast.ListType:
		for _, item := range node.List {
			err = errors.Join(err, e.fill(item))
		}
	case *ast.ObjectType:
		return e.fill(node.List)
	case *ast.ObjectList:
		e.isBlock = true
		for _, item := range node.Items {
			err = errors.Join(err, e.add(item.Keys, item.Val))
		}
	}
	return err
}

func (e *entry) add(keys []*ast.ObjectKey, value ast.Node) (err error) {
	inner := entry{key: fmt.Sprint(keys[0].Token.Value()), line: keys[0].Pos().Line, isBlock: len(keys) > 1}
	if inner.isBlock {
		err = inner.add(keys[1:], value)
	} else {
		err = inner.fill(value)
	}
	e.entries = append(e.entries, inner)
	return err
}

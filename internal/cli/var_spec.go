package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/nomad/api"
)

// read returns the content of "@FILE" or "-". If that has a byte-order mark, it is made plain UTF-8.
func (in *varArgs) read(arg string) (name string, text []byte, err error) {
	path := strings.TrimPrefix(arg, "@")
	if path == "-" && in.stdinUsed {
		return "", nil, errors.New("standard input can be read only once")
	}
	in.stdinUsed = in.stdinUsed || path == "-"
	if name, text, err = in.readInput(path); err == nil {
		text, err = withoutBOM(text)
	}
	return name, text, err
}

// withoutPath is for a file's name that may really be a password.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func (in *varArgs) readSpec(arg string) (*api.Variable, error) {
	name, text, err := in.read(arg)
	if err != nil {
		return nil, fmt.Errorf("cannot read the variable: %w", err)
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	switch {
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not text; save it as UTF-8", name)
	case in.syntax == "json" || in.syntax == "" && isJSONObject(text):
		return parseVarJSON(name, text)
	case in.syntax == "hcl" || in.syntax == "":
		return parseVarHCL(name, text)
	}
	return nil, usagef("-in is %q; give hcl or json", in.syntax)
}

func parseVarJSON(name string, text []byte) (*api.Variable, error) {
	variable := &api.Variable{}
	if err := decodeStrictly(text, variable); err != nil {
		return nil, fmt.Errorf(`%s is not a variable such as {"Items": {"key": "value"}}: %w`, name, err)
	}
	return variable.Copy(), nil // which always has a map
}

// varSpec is a variable in HCL, whose items may be a block or an attribute.
type varSpec struct {
	Namespace   string            `hcl:"namespace,optional"`
	Path        string            `hcl:"path,optional"`
	CreateIndex uint64            `hcl:"create_index,optional"`
	ModifyIndex uint64            `hcl:"modify_index,optional"`
	CreateTime  int64             `hcl:"create_time,optional"`
	ModifyTime  int64             `hcl:"modify_time,optional"`
	Items       map[string]string `hcl:"items,optional"`
	Blocks      []struct {
		Items map[string]string `hcl:",remain"`
	} `hcl:"items,block"`
}

func parseVarHCL(name string, text []byte) (*api.Variable, error) {
	var spec varSpec
	file, faults := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if !faults.HasErrors() {
		faults = gohcl.DecodeBody(file.Body, nil, &spec)
	}
	if faults.HasErrors() { // The detail may quote a value.
		return nil, fmt.Errorf("%s:%d: %s", name, cmp.Or(faults[0].Subject, &hcl.Range{}).Start.Line, faults[0].Summary)
	}
	variable := api.NewVariable(spec.Path)
	variable.Namespace, variable.ModifyIndex = spec.Namespace, spec.ModifyIndex
	maps.Copy(variable.Items, spec.Items)
	for _, block := range spec.Blocks {
		maps.Copy(variable.Items, block.Items)
	}
	return variable, nil
}

func formatVarHCL(v *api.Variable) []byte {
	file := hclwrite.NewEmptyFile()
	gohcl.EncodeIntoBody(struct {
		Namespace   string            `hcl:"namespace"`
		Path        string            `hcl:"path"`
		ModifyIndex uint64            `hcl:"modify_index"`
		Items       map[string]string `hcl:"items"`
	}{v.Namespace, v.Path, v.ModifyIndex, v.Items}, file.Body())
	return file.Bytes()
}

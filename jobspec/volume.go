package jobspec

import (
	"math"
	"reflect"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

// volumeFile is Nomad's specification of a dynamic host volume, with snapshot_id added.
type volumeFile struct {
	Type        string `hcl:"type,optional"`
	ID          string `hcl:"id,optional"`
	Namespace   string `hcl:"namespace,optional"`
	Name        string `hcl:"name,optional"`
	PluginID    string `hcl:"plugin_id,optional"`
	NodeID      string `hcl:"node_id,optional"`
	NodePool    string `hcl:"node_pool,optional"`
	HostPath    string `hcl:"host_path,optional"`
	SnapshotID  string `hcl:"snapshot_id,optional"`
	Capacity    string `hcl:"capacity,optional"` // of a registered volume; for people only
	CapacityMin string `hcl:"capacity_min,optional"`
	CapacityMax string `hcl:"capacity_max,optional"`

	Parameters   map[string]string  `hcl:"parameters,optional"` // or a block
	Capabilities []volumeCapability `hcl:"capability,block"`
	Constraints  []*api.Constraint  `hcl:"constraint,block"`
}

type volumeCapability struct {
	AccessMode     string `hcl:"access_mode"`
	AttachmentMode string `hcl:"attachment_mode,optional"`
}

// ParseVolume reads the file of a dynamic host volume, in HCL or in JSON with
// the same names. The spec is valid, and its defaults are left for the server
// to set. The filename is used only in messages.
func ParseVolume(filename string, src []byte) (spec *structs.VolumeSpec, err error) {
	defer func() { // as in Parse
		if cause := recover(); cause != nil {
			spec, err = nil, structs.ErrInvalid.Withf("%s: cannot be evaluated: %v", filename, cause)
		}
	}()

	var written volumeFile
	file := &File{name: filename, root: &place{line: 1}}
	text, diags := plainText(filename, src)
	switch {
	case diags.HasErrors():
	case isJSON(text):
		diags = written.readJSON(file, text)
	default:
		diags = written.readHCL(file, text)
	}
	if written.Type == "csi" { // Its other faults are only the fields of that type.
		diags = file.faultAt("type", `drover has no CSI; use type = "host" with plugin_id = "mkdir"`)
	}
	if !diags.HasErrors() {
		spec, diags = written.toSpec(file)
	}
	if diags.HasErrors() {
		return nil, invalid(filename, diags)
	}
	complete := spec.Copy()
	complete.SetDefaults()
	if err := complete.Validate(); err != nil {
		return nil, file.locateError(err)
	}
	return spec, nil
}

func (f *File) faultAt(field, format string, args ...any) hcl.Diagnostics {
	return faultf(lineOf(f.name, f.root.find([]string{field}).line), field+": "+format, args...)
}

func (v *volumeFile) readHCL(file *File, text []byte) hcl.Diagnostics {
	body, diags := parseBody(file.name, text)
	if diags.HasErrors() {
		return diags
	}
	d := &decoder{evaluator: newEvaluator(text), schemas: schemas{}}
	d.watchBody(body)
	whole := block{kind: "a volume", body: body, header: lineOf(file.name, 1), scope: &hcl.EvalContext{Functions: d.functions("")}, place: file.root}
	if i := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "parameters" }); i >= 0 && body.Attributes["parameters"] == nil {
		written := body.Blocks[i]
		body.Blocks = slices.Delete(body.Blocks, i, i+1)
		at := file.root.add(written.Type, written.DefRange().Start.Line)
		d.decodeMap(block{kind: written.Type, body: written.Body, header: written.DefRange(), scope: whole.scope, place: at}, reflect.ValueOf(&v.Parameters).Elem())
	}
	d.decodeStruct(whole, v)
	return d.diagnostics()
}

func (v *volumeFile) readJSON(file *File, text []byte) hcl.Diagnostics {
	if diags := checkJSON(file.name, text); diags.HasErrors() {
		return diags
	}
	parsed, diags := hcljson.Parse(text, file.name)
	if diags.HasErrors() {
		return diags
	}
	members, _ := parsed.Body.JustAttributes() // Its faults come up again below.
	for name, member := range members {
		file.root.add(name, member.NameRange.Start.Line)
	}
	return gohcl.DecodeBody(parsed.Body, nil, v)
}

func (v *volumeFile) toSpec(file *File) (spec *structs.VolumeSpec, diags hcl.Diagnostics) {
	size := func(field, text string) int64 {
		bytes, err := humanize.ParseBytes(text)
		if text != "" && (err != nil || bytes > math.MaxInt64) {
			diags = append(diags, file.faultAt(field, `%.40q is not a size such as "10GiB"`, text)...)
		}
		return int64(bytes)
	}
	size("capacity", v.Capacity)
	spec = &structs.VolumeSpec{
		ID: v.ID, Namespace: v.Namespace, Name: v.Name, NodeID: v.NodeID, Pool: v.NodePool,
		Plugin: v.PluginID, Parameters: v.Parameters, HostPath: v.HostPath, SnapshotID: v.SnapshotID,
		CapacityMin: size("capacity_min", v.CapacityMin), CapacityMax: size("capacity_max", v.CapacityMax),
	}
	if v.Type != "" && v.Type != "host" {
		diags = append(diags, file.faultAt("type", `%.40q is not a type of volume; use "host"`, v.Type)...)
	}
	for _, c := range v.Constraints {
		spec.Constraints = append(spec.Constraints, structs.Constraint{Attribute: c.LTarget, Operator: c.Operand, Value: c.RTarget})
	}
	for _, c := range v.Capabilities {
		if spec.AccessModes = append(spec.AccessModes, structs.AccessMode(c.AccessMode)); c.AttachmentMode != "" && c.AttachmentMode != "file-system" {
			diags = append(diags, file.faultAt("capability", `a volume is a directory, so its attachment_mode is "file-system", not %.40q`, c.AttachmentMode)...)
		}
	}
	return spec, diags
}

package jobspec_test

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"golang.org/x/text/encoding/unicode"

	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

const volumeHCL = `
type         = "host"
name         = "data"
plugin_id    = "mkdir"
capacity_min = "1GiB"
capacity_max = 2000000000
capability {
  access_mode     = "single-node-single-writer"
  attachment_mode = "file-system"
}
constraint {
  attribute = "${meta.disk}"
  value     = "ssd"
  operator  = "="
}
parameters {
  mode = "0750"
  uid  = 12
}
`

const volumeJSON = `{"type": "host", "name": "data", "plugin_id": "mkdir", "capacity_min": "1 GiB", "capacity_max": "2G",
  "capability": {"access_mode": "single-node-single-writer"},
  "constraint": [{"attribute": "${meta.disk}", "operator": "=", "value": "ssd"}],
  "parameters": {"mode": "0750", "uid": 12}}`

func TestAVolumeFileReadsTheSameHoweverItIsWritten(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(volumeHCL)
	must.NoError(t, err)
	for name, text := range map[string]string{
		"HCL": volumeHCL, "JSON": volumeJSON, "UTF-16": wide,
		"BOM and CRLF":              "\uFEFF" + strings.ReplaceAll(volumeHCL, "\n", "\r\n"),
		"parameters as an argument": strings.Replace(volumeHCL, "parameters {", "parameters = {", 1),
	} {
		spec, err := jobspec.ParseVolume("v", []byte(text))
		must.NoError(t, err, must.Sprint(name))
		must.Eq(t, &structs.VolumeSpec{
			Name: "data", Plugin: "mkdir", CapacityMin: 1 << 30, CapacityMax: 2e9,
			AccessModes: []structs.AccessMode{structs.AccessSingleWriter},
			Constraints: []structs.Constraint{{Attribute: "${meta.disk}", Operator: "=", Value: "ssd"}},
			Parameters:  map[string]string{"mode": "0750", "uid": "12"},
		}, spec, must.Sprint(name))
	}
}

func TestAFaultInAVolumeFileNamesItsLine(t *testing.T) {
	const named = "name = \"data\"\n"
	for text, want := range map[string]string{
		"":                                            "v:1: name: missing",
		named + "type = \"csi\"\nsecrets {}":          "v:2: type: drover has no CSI",
		named + `plugin_id = "lvm"`:                   `v:2: plugin_id: drover runs no plugin such as "lvm"; use "mkdir"`,
		named + `plugin = "mkdir"`:                    `v:2: a volume has no argument "plugin"`,
		named + `capacity_min = "lots"`:               `v:2: capacity_min: "lots" is not a size`,
		named + "parameters {\nmode = \"rwx\"\n}":     `v:3: parameters > mode: "rwx" is not a mode`,
		named + `parameters { udi = 1 }`:              `"udi" is not one of "mode", "uid", "gid"`,
		named + `capability { access_mode = "many" }`: `v:2: capability > access_mode: "many" is not one of`,
		named + `host_path = "/srv"`:                  "node_id: missing",
		"{\"name\": \"data\",\n\"plugn_id\": \"x\"}":  `v:2: Extraneous JSON object property`,
	} {
		_, err := jobspec.ParseVolume("v", []byte(text))
		must.ErrorIs(t, err, structs.ErrInvalid, must.Sprint(text))
		must.ErrorContains(t, err, want)
	}
}

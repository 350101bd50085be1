package agentconfig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"
)

func TestCustomResources(t *testing.T) {
	read := func(name, text string) (map[string]int, error) {
		path := filepath.Join(t.TempDir(), name)
		must.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		config, _, err := Load(Sources{Dev: true, Paths: []string{path}})
		if err != nil {
			return nil, err
		}
		return config.Node.CustomResources, nil
	}
	for name, text := range map[string]string{
		"blocks.hcl": "client {\ncustom_resources { licenses = 1 }\ncustom_resources {\nlicenses = 4\n\"fpga-slots\" = 0\n}\n}",
		"map.hcl":    `client { custom_resources = { licenses = "4", fpga-slots = 0 } }`,
		"a.json":     `{"client": {"custom_resources": {"licenses": 4, "fpga-slots": 0}}}`,
	} {
		amounts, err := read(name, text)
		must.NoError(t, err)
		must.Eq(t, map[string]int{"licenses": 4, "fpga-slots": 0}, amounts)
	}
	for entry, want := range map[string]string{
		`licenses = -1`:         `a.hcl:3: client.custom_resources.licenses: must be a whole number, 0 or more`,
		`licenses = 1000000001`: `a.hcl:3: client.custom_resources.licenses: 1000000001`,
		`"a b" = 1`:             `a.hcl:3: client.custom_resources.a b: "a b" is not a resource's name`,
	} {
		_, err := read("a.hcl", "client {\ncustom_resources {\n"+entry+"\n}\n}")
		must.ErrorContains(t, err, want)
	}
}

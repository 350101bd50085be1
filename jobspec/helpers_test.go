package jobspec

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// These put text inside the blocks around it, one line for each block.
func inJob(body string) string    { return "job \"j\" {\n" + body + "\n}\n" }
func inGroup(body string) string  { return inJob("group \"g\" {\n" + body + "\n}") }
func inTask(body string) string   { return inGroup("task \"t\" {\n" + body + "\n}") }
func inConfig(body string) string { return inTask("config {\n" + body + "\n}") }

func parse(t *testing.T, text string, opts Options) *File {
	t.Helper()
	file, err := Parse("f", []byte(text), opts)
	must.NoError(t, err)
	return file
}

func refusal(t *testing.T, text string, opts Options) string {
	t.Helper()
	_, err := Parse("f", []byte(text), opts)
	must.ErrorIs(t, err, structs.ErrInvalid)
	return err.Error()
}

// written returns the JSON at a dotted path in a file's output, without empty
// fields. A list on the way stands for its first element.
func written(t *testing.T, file *File, path string) string {
	t.Helper()
	encoded, err := file.MarshalJSON()
	must.NoError(t, err)
	var value any
	must.NoError(t, json.Unmarshal(encoded, &value))
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' }) {
		if list, ok := value.([]any); ok {
			value = list[0]
		}
		value = value.(map[string]any)[name]
	}
	if !strings.Contains(path, "Config") {
		dropEmpty(value)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	must.NoError(t, encoder.Encode(value))
	return strings.TrimSpace(out.String())
}

func dropEmpty(value any) {
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			dropEmpty(element)
		}
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool {
			dropEmpty(member)
			return member == nil || member == "" || member == false || member == 0.0
		})
	}
}

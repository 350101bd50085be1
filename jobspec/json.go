package jobspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

// parseJSON reads a job in the API's shape, bare or inside a request.
func parseJSON(filename string, text []byte) (*File, hcl.Diagnostics) {
	if diags := checkJSON(filename, text); diags.HasErrors() {
		return nil, diags
	}
	r := &jsonReader{
		filename: filename, text: text, tokens: json.NewDecoder(bytes.NewReader(text)), line: 1,
		schemas: schemas{}, fields: map[reflect.Type][]reflect.StructField{},
	}
	file := &File{name: filename, source: structs.JobSource{Text: string(text), Format: "json"}, root: &place{line: 1}}

	var job *apijob.Job
	var wrapper struct{ Job json.RawMessage }
	if json.Unmarshal(text, &wrapper) == nil && wrapper.Job != nil {
		var request apijob.RegisterRequest
		r.read("the file", reflect.ValueOf(&request).Elem(), file.root)
		job, file.root = request.Job, file.root.find([]string{"Job"})
		file.root.parent = nil
	} else {
		r.peek()
		file.root.line = r.line
		r.read("the job", reflect.ValueOf(&job).Elem(), file.root)
	}
	if job != nil {
		file.job = job.ForJSON()
	} else if r.faults == nil {
		r.failf(`the file has no job: "Job" is null`)
	}
	return file, r.faults
}

// checkJSON checks the limits, the encoding and the syntax of JSON text.
func checkJSON(filename string, text []byte) hcl.Diagnostics {
	at := func(offset int) hcl.Range { return lineOf(filename, 1+bytes.Count(text[:offset], []byte("\n"))) }
	if offset, err := checkJSONLimits(text); err != nil {
		return faultf(at(offset), "%v", err)
	}
	for offset := 0; offset < len(text); {
		c, width := utf8.DecodeRune(text[offset:])
		if c == utf8.RuneError && width == 1 {
			return faultf(at(offset), "the text is not UTF-8; save the file as UTF-8")
		}
		offset += width
	}
	if err, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		offset := max(int(err.Offset)-1, 0)
		return faultf(at(offset), "invalid JSON: %v%s", err, jsonSyntaxHint(text, offset))
	}
	return nil
}

func jsonSyntaxHint(text []byte, offset int) string {
	switch c := text[offset]; {
	case c == '/' || c == '#':
		return "; JSON has no comments"
	case (c == '}' || c == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:offset]), []byte(",")):
		return "; remove the comma before it"
	case c == '"':
		return "; is a comma or a colon missing before it?"
	}
	return ""
}

// checkJSONLimits bounds the depth and the number of objects of JSON text,
// which need not be valid. It returns the offset of the fault.
func checkJSONLimits(text []byte) (offset int, err error) {
	depth, objects, inString := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{':
			objects++
			depth++
		case c == '[':
			depth++
		case c == '}', c == ']':
			depth = max(depth-1, 0)
		}
		if depth > maxDepth {
			return i, errTooDeep
		}
		if objects > maxBlocks {
			return i, errTooManyBlocks
		}
	}
	return 0, nil
}

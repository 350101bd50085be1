package agentconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

func parseJSON(filename string, text []byte) (*entry, error) {
	f := jsonFile{name: filename, text: text, decoder: json.NewDecoder(bytes.NewReader(text))}
	f.decoder.UseNumber()
	// Unmarshal knows where a syntax error is, which a stream of tokens does not.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("%s: %w", f.at(syntax.Offset), syntax)
	}
	root := &entry{where: filename}
	return root, f.fill(root)
}

type jsonFile struct {
	name    string
	text    []byte
	decoder *json.Decoder
}

func (f jsonFile) at(offset int64) string {
	return fmt.Sprintf("%s:%d", f.name, 1+bytes.Count(f.text[:offset], []byte("\n")))
}

// fill reads the next value into an entry.
func (f jsonFile) fill(e *entry) error {
	token, err := f.decoder.Token()
	if err != nil {
		return err
	}
	switch token {
	case json.Delim('{'):
		e.kind = blockKind
	case json.Delim('['):
		e.kind = listKind
	case nil:
		e.kind = listKind // of nothing, which sets nothing
		return nil
	default:
		e.text = fmt.Sprint(token)
		return nil
	}
	for f.decoder.More() {
		if err := f.fillChild(e); err != nil {
			return err
		}
	}
	_, err = f.decoder.Token() // the closing bracket
	return err
}

func (f jsonFile) fillChild(e *entry) error {
	if e.kind == listKind {
		return f.fill(e.addItem(e.where))
	}
	key, err := f.decoder.Token()
	if err != nil {
		return err
	}
	return f.fill(e.add(fmt.Sprint(key), f.at(f.decoder.InputOffset())))
}

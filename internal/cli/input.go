package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxInputBytes stops the reading of an endless file. Job files have lower limits.
const maxInputBytes = 32 << 20

// readInput reads a file, or standard input if the path is "-".
func (a *app) readInput(path string) (name string, text []byte, err error) {
	name, from := "<stdin>", a.process.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, err
		}
		defer file.Close()
		name, from = path, file
	}
	if text, err = io.ReadAll(io.LimitReader(from, maxInputBytes+1)); len(text) > maxInputBytes {
		err = fmt.Errorf("%s is larger than the limit of %d MiB", name, maxInputBytes>>20)
	}
	return name, text, err
}

// readText is readInput for a file that a person wrote. It returns UTF-8 with no byte-order mark, and Unix line ends.
func (a *app) readText(path string) (name string, text []byte, err error) {
	if name, text, err = a.readInput(path); err == nil {
		text, err = withoutBOM(text)
	}
	return name, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

// withoutBOM makes plain UTF-8 of what has a byte-order mark, and leaves anything else as it is.
func withoutBOM(text []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

func isJSONObject(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }

// decodeStrictly reads exactly one JSON value, which has no unknown keys.
func decodeStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && decoder.More() {
		return errors.New("more follows the first object")
	}
	return err
}

// namesAFile also holds for a mistyped path, as no namespace or pool has a dot or a slash.
func namesAFile(arg string) bool {
	info, err := os.Stat(arg)
	return arg == "-" || strings.ContainsAny(arg, `./\`) || err == nil && !info.IsDir()
}

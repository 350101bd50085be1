package agentconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The parsers are recursive, so this also bounds the stack that they use.
const maxFileBytes = 256 << 10

// readPath reads a file, or a folder's .hcl and .json files in order of name.
func readPath(path string) ([]*entry, error) {
	names, err := filesAt(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	var roots []*entry
	var faults []error
	for _, name := range names {
		if root, err := readFile(name); err != nil {
			faults = append(faults, err)
		} else {
			roots = append(roots, root)
		}
	}
	return roots, errors.Join(faults...)
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	files, err := os.ReadDir(path)
	var names []string
	for _, file := range files {
		ext := strings.ToLower(filepath.Ext(file.Name()))
		editorsOwn := strings.HasPrefix(file.Name(), ".")
		if (ext == ".hcl" || ext == ".json") && !file.IsDir() && !editorsOwn {
			names = append(names, filepath.Join(path, file.Name()))
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the directory %s has no .hcl or .json file", path)
	}
	return names, err
}

func readFile(name string) (*entry, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	defer file.Close()
	return parse(name, file)
}

// parse reads HCL or JSON, in whichever encoding and with whichever line ends it was saved.
func parse(name string, in io.Reader) (*entry, error) {
	text, err := plainText(name, in)
	if err != nil {
		return nil, err
	}
	if isJSON(text) {
		return parseJSON(name, text)
	}
	return parseHCL(name, text)
}

// IsHCL1 reports whether a file is well formed in the language of configurations. A job never is, as jobs are in HCL 2.
func IsHCL1(file []byte) bool {
	text, err := plainText("", bytes.NewReader(file))
	if err != nil || isJSON(text) {
		return false
	}
	root, err := parseHCL("", text)
	return err == nil && !slices.ContainsFunc(root.children, func(e *entry) bool { return e.key == "job" })
}

func isJSON(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }

func plainText(name string, in io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d KiB", name, maxFileBytes>>10)
	}
	// With CR alone for line ends, a first comment would swallow the whole file.
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil
}

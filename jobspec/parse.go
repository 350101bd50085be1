// Package jobspec reads Nomad job files, in HCL2 or in the JSON of the HTTP
// API.
//
// [Load] turns a path into a job that is ready to submit. [Parse] reads text
// and keeps what tools need besides: the job as written, its source, and the
// line of each field.
//
// Every error about a file's content names the file and line, and matches
// [structs.ErrInvalid]. The size of a file and the work it may cause are
// limited; docs/job-files.md lists the limits.
package jobspec

import (
	"bytes"
	"io"
	"os"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drover-sched/drover/structs"
)

// Options are the inputs to an HCL job file; a JSON file has none. With the
// zero value a job can read neither files nor the environment.
type Options struct {
	// Vars holds "name=value" pairs. They override VarFiles.
	Vars []string
	// VarFiles override Env, and each overrides those before it.
	VarFiles []VarFile
	// Env is in the form of [os.Environ]. Only NOMAD_VAR_* entries are used.
	Env []string
	// IgnoreUndeclaredVars accepts Vars and VarFiles that set variables which
	// the job does not declare, like Nomad's -hcl2-strict=false.
	IgnoreUndeclaredVars bool
	// BaseDir is where file() and the like start relative paths. It does not
	// confine them. If it is empty, those functions are refused. Nomad's CLI
	// uses the working directory: ".".
	BaseDir string
}

// VarFile is a file of variable values, in HCL or JSON.
type VarFile struct {
	Name string // for error messages
	Text []byte // the file's content
}

// Parse reads a job file, telling HCL from JSON by its content. The filename
// is used only in messages.
func Parse(filename string, src []byte, opts Options) (file *File, err error) {
	// The value library panics on what it does not expect, and no file may
	// stop the program that reads it.
	defer func() {
		if cause := recover(); cause != nil {
			file, err = nil, structs.ErrInvalid.Withf("%s: cannot be evaluated: %v", filename, cause)
		}
	}()

	text, diags := plainText(filename, src)
	switch {
	case diags.HasErrors():
	case isJSON(text):
		file, diags = parseJSON(filename, text)
	default:
		file, diags = parseHCL(filename, text, opts)
	}
	if diags.HasErrors() {
		return nil, invalid(filename, diags)
	}
	return file, nil
}

// Load reads the job file at path and returns the job, with its defaults set
// and validated. Use [Parse] and [File.Job] to see warnings too.
func Load(path string, opts Options) (*structs.Job, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	src, err := io.ReadAll(io.LimitReader(in, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	file, err := Parse(path, src, opts)
	if err != nil {
		return nil, err
	}
	job, _, err := file.Job()
	return job, err
}

// plainText returns a file as UTF-8 with no byte-order mark and Unix line ends.
func plainText(filename string, src []byte) ([]byte, hcl.Diagnostics) {
	if len(src) > maxFileBytes {
		return nil, faultf(lineOf(filename, 1), "the file is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), src)
	if err != nil {
		return nil, faultf(lineOf(filename, 1), "%v; save the file as UTF-8", err)
	}
	return withUnixLineEnds(text), nil
}

// withUnixLineEnds takes a lone CR for a line end only in a file whose lines
// mostly end so. Elsewhere it is a stray, and must not cut a comment short.
func withUnixLineEnds(text []byte) []byte {
	cr, lf := []byte("\r"), []byte("\n")
	text = bytes.ReplaceAll(text, []byte("\r\n"), lf)
	if bytes.Count(text, cr) > bytes.Count(text, lf) {
		return bytes.ReplaceAll(text, cr, lf)
	}
	return text
}

// isJSON relies on an HCL file never starting with a bracket.
func isJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

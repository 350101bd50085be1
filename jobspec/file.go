package jobspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

// File is a job file that has been read and evaluated, but not yet validated.
// It never changes, so it is safe for concurrent use.
type File struct {
	name     string
	job      any // as [apijob.Job.ForJSON] gives it
	root     *place
	source   structs.JobSource
	warnings []structs.Problem
}

// MarshalJSON returns the job as written, in the shape of Nomad's API: what
// `job run -output` prints under "Job".
func (f *File) MarshalJSON() ([]byte, error) { return json.Marshal(f.job) }

// Job returns a new job with its defaults set, and warnings about it. If the
// job is not valid, the error's text gives the file and line of each fault, and
// it wraps the [*structs.Error] that lists them.
func (f *File) Job() (*structs.Job, []structs.Problem, error) {
	// Going through JSON makes a copy, and gives a driver's config the same
	// types that it has when the job is submitted over HTTP.
	encoded, err := f.MarshalJSON()
	if err != nil {
		return nil, nil, err
	}
	var written apijob.Job
	if err := json.Unmarshal(encoded, &written); err != nil {
		return nil, nil, err
	}
	job, warnings, err := apijob.ToJob(&written)
	warnings = slices.Concat(f.warnings, warnings)
	if err == nil {
		job.SetDefaults()
		err = job.Validate()
	}
	if err != nil {
		return nil, warnings, f.locateError(err)
	}
	return job, append(warnings, job.Warnings()...), nil
}

// Source returns the file's text and the variables it was given, to be stored
// with the job.
func (f *File) Source() *structs.JobSource {
	source := f.source
	source.VariableFlags = maps.Clone(source.VariableFlags)
	return &source
}

// Locate returns "file:line" for the field that a problem names or, if the
// file does not set that field, for the nearest block around it.
func (f *File) Locate(p structs.Problem) string {
	return fmt.Sprintf("%s:%d", f.name, f.root.find(p.Field).line)
}

// locatedError is a refusal whose text has a "file:line: " before each problem.
type locatedError struct {
	text  string
	cause *structs.Error
}

func (e *locatedError) Error() string { return e.text }
func (e *locatedError) Unwrap() error { return e.cause }

func (f *File) locateError(err error) error {
	refusal, ok := errors.AsType[*structs.Error](err)
	if !ok || len(refusal.Problems) == 0 {
		return fmt.Errorf("%s: %w", f.Locate(structs.Problem{}), err)
	}
	var lines []string
	for _, p := range refusal.Problems {
		lines = append(lines, f.Locate(p)+": "+p.String())
	}
	return &locatedError{text: strings.Join(lines, "\n"), cause: refusal}
}

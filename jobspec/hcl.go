package jobspec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/structs"
)

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "job", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "variables"},
	{Type: "locals"},
}}

// parseHCL evaluates variables, then locals, then the job. It stops after a
// stage with faults, which would only cause more in the next.
func parseHCL(filename string, text []byte, opts Options) (*File, hcl.Diagnostics) {
	body, diags := parseBody(filename, text)
	if diags.HasErrors() {
		return nil, diags
	}
	e := newEvaluator(text)
	e.watchBody(body)
	content, diags := body.Content(fileSchema)
	jobs := content.Blocks.OfType("job")
	switch {
	case len(jobs) == 0 && len(diags) != 1: // Many faults mean a file of another kind. One says more, as for a misspelled "job".
		return nil, faultf(lineOf(filename, 1), `the file has no job; add a block like job "example" { ... }`)
	case diags.HasErrors():
		return nil, diags
	}
	if len(jobs) > 1 {
		return nil, faultf(jobs[1].DefRange, "a file holds one job, and there is one on line %d", jobs[0].DefRange.Start.Line)
	}

	file := &File{name: filename, source: structs.JobSource{Text: e.text, Format: "hcl2"}}
	scope := &hcl.EvalContext{Functions: e.functions(opts.BaseDir), Variables: map[string]cty.Value{}}
	if e.defineVariables(content.Blocks, opts, scope, &file.source); e.failed() {
		return nil, e.diagnostics()
	}
	if e.defineLocals(content.Blocks.OfType("locals"), scope); e.failed() {
		return nil, e.diagnostics()
	}

	job := jobs[0]
	d := &decoder{evaluator: e, schemas: schemas{}}
	written := &apijob.Job{Job: api.Job{ID: &job.Labels[0], Name: &job.Labels[0]}}
	file.root = &place{line: job.DefRange.Start.Line}
	d.decodeStruct(block{kind: "job", body: job.Body.(*hclsyntax.Body), header: job.DefRange, scope: scope, place: file.root}, written)
	file.job, file.warnings = written.ForJSON(), d.warnings
	return file, e.diagnostics()
}

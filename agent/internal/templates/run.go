package templates

import (
	"bytes"
	"context"
	"crypto/sha256"
	"hash"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/drover-sched/drover/structs"
)

// run is one rendering of a template.
type run struct {
	ctx     context.Context
	config  *Config
	watches *watches
	text    string
	main    *template.Template
	scratch scratch

	turns, depth, madeBytes int

	output     boundedBuffer
	reads      versions
	answers    map[structs.Lookup]answer // so that asking twice gives the same
	unanswered bool
	missing    []string
	secrets    []string  // the values of the variables and files that it has read
	inputs     hash.Hash // of its text, and of all that it has been told
	volatile   bool      // it has read the clock, or made something random
}

var errSlow = limitf("rendering took more than %v", maxRenderTime)

// render runs a template. If that had to be abandoned, the run is nil.
func render(ctx context.Context, t *target, config *Config, watches *watches) (*run, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxRenderTime, errSlow)
	defer cancel()
	defer context.AfterFunc(watches.ctx, cancel)()
	r := &run{
		ctx: ctx, config: config, watches: watches, text: t.program.text, scratch: newScratch(),
		reads: versions{}, answers: map[structs.Lookup]answer{}, inputs: sha256.New(),
	}
	r.inputs.Write([]byte(r.text))
	r.main = r.link(t.program)
	if t.ErrorOnMissingKey {
		r.main.Option("missingkey=error")
	}
	done := make(chan error, 1)
	go func() { done <- execute(r.main, &r.output) }()
	select {
	case err := <-done:
		if isLimit(err) {
			r.unanswered, r.missing = false, nil
		}
		return r, err
	case <-ctx.Done(): // it is inside a slow function, and will stop when that returns
		return nil, context.Cause(ctx)
	}
}

func execute(t *template.Template, out io.Writer) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = recovered(panicked)
		}
	}()
	if err := t.Execute(out, nil); err != nil {
		return explain(err)
	}
	return nil
}

func recovered(panicked any) error {
	err, _ := panicked.(error)
	return withoutValues(err)
}

// link joins a program to this run's functions.
func (r *run) link(p *program) *template.Template {
	funcs := template.FuncMap{
		hookTurn: r.turn, hookEnter: r.enter, hookLeave: r.leave, hookValue: r.value,
		hookOperand: func(v any) (any, error) { return r.value(plain(v)) },
	}
	for name, f := range p.calls {
		funcs[name] = func(args ...any) (any, error) { return r.call(f, args) }
	}
	t := template.New(mainName).Option("missingkey=zero").Funcs(funcs)
	for name, tree := range p.trees {
		template.Must(t.AddParseTree(name, tree)) // which cannot fail
	}
	return t
}

func (r *run) turn() (string, error) {
	if r.turns++; r.turns > maxTurns {
		return "", limitf("loops and templates ran more than %d times", maxTurns)
	}
	return "", context.Cause(r.ctx)
}

func (r *run) enter() (string, error) {
	if r.depth++; r.depth > maxCallDepth {
		return "", limitf("templates call each other more than %d deep", maxCallDepth)
	}
	return r.turn()
}

func (r *run) leave() string {
	r.depth--
	return ""
}

func (r *run) value(v any) (any, error) {
	if _, err := weigh(v); err != nil {
		return nil, err
	}
	return v, context.Cause(r.ctx)
}

// ask returns what is known of a lookup. If that is nothing yet, the answer is
// empty and the run goes on, to learn what else it will need.
func (r *run) ask(kind structs.LookupKind, namespace, name string) (answer, error) {
	q := structs.Lookup{AllocID: r.config.AllocID, Task: r.config.Task, Kind: kind, Namespace: namespace, Name: name}
	a, ok := r.answers[q]
	if !ok {
		var version uint64
		var err error
		if a, version, err = r.watches.get(q); err != nil {
			return a, err
		}
		r.answers[q], r.reads[q] = a, version
		r.unanswered = r.unanswered || version == 0
		r.keepSecret(a)
	}
	if a.refusal != "" {
		return a, failf("%q: %s", r.show(name), strings.ReplaceAll(a.refusal, name, r.show(name)))
	}
	return a, nil
}

func (r *run) keepSecret(a answer) {
	if a.file != nil {
		r.secrets = append(r.secrets, strings.TrimSpace(*a.file))
	}
	if a.Variable != nil {
		for _, value := range a.Variable.Items {
			r.secrets = append(r.secrets, value)
		}
	}
}

// maxMissing bounds the notes of one template.
const maxMissing = 5

// await holds the file back until something, which the template called name, exists.
func (r *run) await(name, what string) {
	// A name that was worked out after the first gap may be wrong because of it.
	sure := len(r.missing) == 0 || len(r.missing) < maxMissing && r.isLiteral(name)
	if sure && !slices.Contains(r.missing, what) {
		r.missing = append(r.missing, what)
	}
}

func (r *run) isLiteral(text string) bool {
	return strings.Contains(r.text, `"`+text+`"`) || strings.Contains(r.text, "`"+text+"`")
}

// show returns text for a message, less any secrets that the template put in it.
func (r *run) show(text string) string {
	const maxShown = 256
	if !r.isLiteral(text) {
		slices.SortFunc(r.secrets, func(a, b string) int { return len(b) - len(a) })
		for _, secret := range r.secrets {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "*")
			}
		}
	}
	return text[:min(len(text), maxShown)]
}

// boundedBuffer refuses to grow beyond the limit on output.
type boundedBuffer struct{ buffer bytes.Buffer }

func (b *boundedBuffer) Bytes() []byte { return b.buffer.Bytes() }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.buffer.Len()+len(p) > maxValueBytes {
		return 0, limitf("the output is larger than %d MiB", maxValueBytes>>20)
	}
	return b.buffer.Write(p)
}

// Package output is the only way from a command to its standard output and
// error. It keeps other people's text from steering the terminal, and adds
// colour and progress that is redrawn only where there is a terminal to show them.
package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/drover-sched/drover/internal/cli/terminal"
	"github.com/drover-sched/drover/internal/words"
)

// Printer writes to one stream. Any goroutine may use it.
//
//  1. All text passes through render, which spells out every control character but
//     newline and tab as \uXXXX. That also leaves JSON meaning what it did.
//  2. Escape sequences are added after that, and only for a terminal or on demand.
//  3. Each call is one write, so that a log on the same terminal cannot land within it.
type Printer struct {
	to         io.Writer
	screen     *screen // its lock guards the fields below too
	isTerminal bool
	redraws    bool
	colour     bool
	plain      bool   // colour was refused
	partial    []byte // the start of a character whose rest is still to be written
	failed     error
}

// New returns a printer that never colours or redraws.
func New(to io.Writer) *Printer { return &Printer{to: to, screen: &screen{}} }

// Open returns the printers of a process, given its TERM variable.
func Open(stdout, stderr io.Writer, term string) (out, err *Printer) {
	out, err = New(stdout), New(stderr)
	for _, p := range []*Printer{out, err} {
		p.isTerminal = terminal.Is(p.to)
		p.redraws = p.isTerminal && term != "dumb" && terminal.EnableEscapes(p.to)
		p.colour = p.redraws
	}
	if out.isTerminal && err.isTerminal {
		err.screen = out.screen
	}
	return out, err
}

// IsTerminal reports whether the stream is one.
func (p *Printer) IsTerminal() bool { return p.isTerminal }

// DropColour has the printer use no styles from now on.
func (p *Printer) DropColour() {
	p.screen.mu.Lock()
	defer p.screen.mu.Unlock()
	p.colour, p.plain = false, true
}

// ForceColour has the printer use styles even without a terminal, unless they were dropped.
func (p *Printer) ForceColour() {
	p.screen.mu.Lock()
	defer p.screen.mu.Unlock()
	p.colour = !p.plain
}

// Failure returns the error of a write that failed, so that callers need not check each.
func (p *Printer) Failure() error {
	p.screen.mu.Lock()
	defer p.screen.mu.Unlock()
	return p.failed
}

// Write prints text of any number of lines, which may end within a character.
func (p *Printer) Write(text []byte) (int, error) {
	p.screen.mu.Lock()
	defer p.screen.mu.Unlock()
	all, whole := append(p.partial, text...), 0
	for utf8.FullRune(all[whole:]) {
		_, size := utf8.DecodeRune(all[whole:])
		whole += size
	}
	p.partial = bytes.Clone(all[whole:])
	if err := p.send(p.render(span{text: string(all[:whole])})); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Linef prints exactly one line, whatever its arguments hold.
func (p *Printer) Linef(format string, args ...any) { p.Styledf(Plain, format, args...) }

// Styledf is Linef in a style.
func (p *Printer) Styledf(style Style, format string, args ...any) {
	p.print(span{style, words.OneLine(fmt.Sprintf(format, args...))}, newline)
}

// Heading starts a section, after an empty line.
func (p *Printer) Heading(format string, args ...any) {
	p.Linef("")
	p.Styledf(Bold, format, args...)
}

// Remark prints "label: text". Further lines of the text are indented, so that none passes for another message.
func (p *Printer) Remark(style Style, label, text string) {
	indent := strings.Repeat(" ", len(label)+len(": "))
	p.print(span{style, label + ":"}, span{text: " " + strings.ReplaceAll(text, "\n", "\n"+indent)}, newline)
}

// JSON prints a value, indented and never in colour.
func (p *Printer) JSON(value any) error {
	encoder := json.NewEncoder(p)
	encoder.SetIndent("", "    ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// span is a run of text in one style.
type span struct {
	style Style
	text  string
}

var newline = span{text: "\n"}

func (p *Printer) print(spans ...span) {
	p.screen.mu.Lock()
	defer p.screen.mu.Unlock()
	_ = p.send(p.render(spans...)) // Failure has it.
}

func (p *Printer) render(spans ...span) string {
	var text strings.Builder
	for _, s := range spans {
		if safe := spellOut(s.text); p.colour && s.style != Plain && safe != "" {
			fmt.Fprintf(&text, "\x1b[%dm%s\x1b[0m", s.style, safe)
		} else {
			text.WriteString(safe)
		}
	}
	return text.String()
}

// spellOut is [words.OneLine] for text that may keep its lines and tabs.
func spellOut(text string) string {
	var safe strings.Builder
	for {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			return safe.String() + words.OneLine(text)
		}
		safe.WriteString(words.OneLine(text[:end]))
		safe.WriteByte(text[end])
		text = text[end+1:]
	}
}

// send writes above whatever is being redrawn.
func (p *Printer) send(rendered string) error {
	if rendered == "" {
		return nil
	}
	p.screen.erase()
	_, err := io.WriteString(p.to, rendered)
	if err != nil {
		p.failed = err
	}
	p.screen.midLine = !strings.HasSuffix(rendered, "\n")
	p.screen.draw()
	return err
}

// Verbatim is for a user's own content, such as a log, which a pipe or a file gets byte for byte.
func (p *Printer) Verbatim() io.Writer {
	if p.isTerminal {
		return withoutCR{p}
	}
	return p.to
}

// withoutCR keeps CRLF line ends from being spelled out.
type withoutCR struct{ to io.Writer }

func (w withoutCR) Write(text []byte) (int, error) {
	if _, err := w.to.Write(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))); err != nil {
		return 0, err
	}
	return len(text), nil
}

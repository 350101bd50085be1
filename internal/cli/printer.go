package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode"
	"unicode/utf8"
)

// printer is the way to the terminal. It spells out every control character but
// newline and tab as \uXXXX, which also leaves JSON meaning what it did.
type printer struct {
	mu      sync.Mutex
	to      io.Writer
	partial []byte // the start of a character whose rest is still to be written
	failed  error
}

func newPrinter(to io.Writer) *printer { return &printer{to: to} }

func (p *printer) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var safe []byte
	rest := append(p.partial, text...)
	for utf8.FullRune(rest) {
		c, size := utf8.DecodeRune(rest)
		if rest = rest[size:]; c == '\n' || c == '\t' {
			safe = append(safe, byte(c))
		} else {
			safe = appendVisible(safe, c)
		}
	}
	p.partial = rest
	if _, err := p.to.Write(safe); err != nil {
		p.failed = err
		return 0, err
	}
	return len(text), nil
}

// failure returns the error of a write that failed, so that callers need not check each.
func (p *printer) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failed
}

// linef prints exactly one line, whatever its arguments hold.
func (p *printer) linef(format string, args ...any) {
	fmt.Fprintln(p, oneLine(fmt.Sprintf(format, args...)))
}

// oneLine keeps text from breaking out of its line or column.
func oneLine(text string) string {
	var safe []byte
	for _, c := range text {
		safe = appendVisible(safe, c)
	}
	return string(safe)
}

func appendVisible(text []byte, c rune) []byte {
	if unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) {
		return fmt.Appendf(text, `\u%04x`, c)
	}
	return utf8.AppendRune(text, c)
}

// errorOfLines returns an error of exactly these lines, whatever they hold.
func errorOfLines(lines []string) error {
	var err error
	for _, line := range lines {
		err = errors.Join(err, errors.New(oneLine(line)))
	}
	return err
}

// verbatim is for a user's own file, which a pipe or another file gets byte for byte.
func (a *app) verbatim() io.Writer {
	if a.process.Terminal {
		return withoutCR{a.out}
	}
	return a.process.Stdout
}

// withoutCR keeps CRLF line ends from being spelled out.
type withoutCR struct{ to io.Writer }

func (w withoutCR) Write(text []byte) (int, error) {
	if _, err := w.to.Write(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))); err != nil {
		return 0, err
	}
	return len(text), nil
}

package output

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sched/drover/internal/cli/terminal"
)

// screen keeps a few lines that are redrawn below all other output. Printers on
// one terminal share it, so that a warning is printed above those lines too.
type screen struct {
	mu      sync.Mutex
	to      io.Writer
	live    []string // rendered, and each narrower than the terminal, as one that wrapped could not be erased
	drawn   int      // how many of them are on the terminal now
	midLine bool     // the last output did not end its line
}

func (s *screen) erase() {
	if s.drawn > 0 {
		fmt.Fprintf(s.to, "\r\x1b[%dA\x1b[J", s.drawn)
		s.drawn = 0
	}
}

func (s *screen) draw() {
	if len(s.live) > 0 && !s.midLine {
		fmt.Fprintln(s.to, strings.Join(s.live, "\n"))
		s.drawn = len(s.live)
	}
}

// Redraws reports whether Redraw shows anything.
func (p *Printer) Redraws() bool { return p.redraws }

// Redraw shows a table below all other output, in place of the last. Only a terminal shows it.
func (p *Printer) Redraw(t *Table) {
	if !p.redraws {
		return
	}
	columns, rows := terminal.Size(p.to)
	lines := t.lines()
	p.screen.mu.Lock()
	defer p.screen.mu.Unlock()
	var live []string
	for _, line := range lines[:min(len(lines), rows-1)] {
		live = append(live, p.render(clip(line, columns-1)...))
	}
	if strings.Join(live, "\n") != strings.Join(p.screen.live, "\n") {
		p.screen.erase()
		p.screen.to, p.screen.live = p.to, live
		p.screen.draw()
	}
}

// Fits reports whether Redraw would cut no line of a table short.
func (p *Printer) Fits(t *Table) bool {
	columns, _ := terminal.Size(p.to)
	return !slices.ContainsFunc(t.lines(), func(line []span) bool { return !slices.Equal(clip(line, columns-1), line) })
}

// Erase takes away what Redraw shows.
func (p *Printer) Erase() { p.Redraw(&Table{}) }

// clip returns as much of a line as fits in some columns.
func clip(line []span, columns int) []span {
	for i, s := range line {
		for at, c := range s.text {
			if columns -= runeWidth(c); columns < 0 {
				return append(line[:i:i], span{s.style, s.text[:at]})
			}
		}
	}
	return line
}

package output

import (
	"fmt"
	"math/bits"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const barWidth = 20

// Bar returns a picture of how much is done, such as "[#####               ]  25%".
func Bar[N int | int64](done, total N) string { return BarOf(barWidth, done, total) }

// BarOf is a Bar of some width. With none, it is only the percentage.
func BarOf[N int | int64](width int, done, total N) string {
	percent := 100
	if done < total {
		percent = int(100 * int64(max(done, 0)) / int64(total))
	}
	if width == 0 {
		return fmt.Sprintf("%3d%%", percent)
	}
	return fmt.Sprintf("[%-*s] %3d%%", width, strings.Repeat("#", width*percent/100), percent)
}

// RedrawLine is Redraw for a single line.
func (p *Printer) RedrawLine(cells ...any) {
	var line Table
	line.Add(cells...)
	p.Redraw(&line)
}

// Meter shows how far some work has come. A terminal gets one line that is redrawn.
// Anything else gets a line as a step begins, and one for each milestone.
type Meter struct {
	printer   *Printer
	mu        sync.Mutex
	step      string
	milestone int
	closed    bool
}

// Meter returns a meter, which must be closed.
func (p *Printer) Meter() *Meter { return &Meter{printer: p} }

// Show reports on a step of known size. Its milestones are the quarters.
func (m *Meter) Show(step string, done, total int64) {
	percent := 0 // The end is no milestone, as the caller tells of it.
	if done < total {
		percent = int(100 * done / total)
	}
	m.show(step, percent/25, fmt.Sprintf("%d%%", percent), Bar(done, total))
}

func (m *Meter) show(step string, milestone int, amount, picture string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.closed:
	case m.printer.redraws:
		m.printer.RedrawLine(picture, step)
	case step != m.step:
		m.step, m.milestone = step, milestone
		m.printer.Linef("%s", step)
	case milestone > m.milestone:
		m.milestone = milestone
		m.printer.Linef("%s, %s", step, amount)
	}
}

// Close erases the meter.
func (m *Meter) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.printer.Erase()
}

// Transfer is a writer that only counts bytes, for a meter to show.
type Transfer struct {
	meter       *Meter
	step        string
	done, total int64
}

// Transfer begins a step that moves bytes. A total of 0 is unknown, and the milestones are then 1, 2, 4... MiB.
func (m *Meter) Transfer(step string, total int64) *Transfer {
	t := &Transfer{meter: m, step: step, total: total}
	t.show()
	return t
}

func (t *Transfer) Write(data []byte) (int, error) {
	t.done += int64(len(data))
	t.show()
	return len(data), nil
}

func (t *Transfer) show() {
	if t.total > 0 && (t.total >= 1<<20 || t.meter.printer.redraws) { // A small one is not worth lines of its own.
		t.meter.Show(t.step, t.done, t.total)
		return
	}
	size := humanize.IBytes(uint64(t.done))
	t.meter.show(t.step, bits.Len64(uint64(t.done>>20)), size, size)
}

// Waiting shows a terminal for how long something of unknown length has gone on, until stop is called.
func (p *Printer) Waiting(what string) (stop func()) {
	if !p.redraws {
		return func() {}
	}
	done, began := make(chan struct{}), time.Now()
	var ticking sync.WaitGroup
	ticking.Go(func() {
		defer p.Erase()
		for seconds := time.Tick(time.Second); ; {
			p.RedrawLine(what, time.Since(began).Round(time.Second))
			select {
			case <-seconds:
			case <-done:
				return
			}
		}
	})
	return func() { close(done); ticking.Wait() }
}

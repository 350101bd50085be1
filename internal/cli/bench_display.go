package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/bench"
)

const progressBarWidth = 20

// progressMeter redraws one line on a terminal. Anywhere else it prints a line
// to standard error as a step begins, and for each quarter that it has done.
type progressMeter struct {
	*app
	drawn   int // the width of the line on the terminal
	step    string
	quarter int
}

func (m *progressMeter) show(p bench.Progress) {
	if m.process.Terminal {
		filled := progressBarWidth * p.Done / p.Total
		m.draw(fmt.Sprintf("[%-*s] %3d%% %s: %s", progressBarWidth, strings.Repeat("#", filled), 100*p.Done/p.Total, p.Workload, p.Step))
		return
	}
	switch quarter := 4 * p.Done / p.Total; {
	case p.Step != m.step:
		m.step, m.quarter = p.Step, quarter
		m.err.linef("%s: %s", p.Workload, p.Step)
	case quarter > m.quarter && p.Done < p.Total:
		m.quarter = quarter
		m.err.linef("%s: %s, %d%%", p.Workload, p.Step, 100*p.Done/p.Total)
	}
}

// draw goes around the printer, which would spell out the carriage returns. The text is drover's own.
func (m *progressMeter) draw(line string) {
	fmt.Fprintf(m.process.Stdout, "\r%-*s\r", m.drawn, line)
	m.drawn = len(line)
}

func (m *progressMeter) erase() {
	if m.drawn > 0 {
		m.draw("")
	}
}

func (p *printer) benchResult(result bench.Result) {
	p.heading("%s: %s", result.Workload, result.Size)
	fields := &table{}
	var series []bench.Figure
	for _, figure := range result.Figures {
		if figure.Of == "" {
			fields.field("  "+figure.Name, figureText(figure))
		} else {
			series = append(series, figure)
		}
	}
	p.table(fields)
	if len(series) > 0 {
		p.table(figureGrid(series))
	}
}

// figureGrid sets figures out by name and by what they are of, with the longer of the two down the side.
func figureGrid(figures []bench.Figure) *table {
	var rows, columns []string
	cells := map[[2]string]string{}
	for _, f := range figures {
		if !slices.Contains(rows, f.Of) {
			rows = append(rows, f.Of)
		}
		if !slices.Contains(columns, f.Name) {
			columns = append(columns, f.Name)
		}
		cells[[2]string{f.Of, f.Name}], cells[[2]string{f.Name, f.Of}] = figureText(f), figureText(f)
	}
	if len(columns) > len(rows) {
		rows, columns = columns, rows
	}
	grid := newTable(append([]string{""}, columns...)...)
	for _, row := range rows {
		line := []any{"  " + row}
		for _, column := range columns {
			line = append(line, cells[[2]string{row, column}])
		}
		grid.add(line...)
	}
	return grid
}

// figureText rounds to about three digits, and never within a whole number.
func figureText(figure bench.Figure) string {
	if figure.Value == nil {
		return "not available on this platform"
	}
	value, decimals := *figure.Value, 0
	for limit := 100.0; value < limit && decimals < 3 && figure.Unit != ""; limit /= 10 {
		decimals++
	}
	return strings.TrimSpace(strconv.FormatFloat(value, 'f', decimals, 64) + " " + figure.Unit)
}

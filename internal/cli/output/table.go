package output

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/drover-sched/drover/internal/words"
)

// ColumnGap is the number of spaces between two columns.
const ColumnGap = 2

// Table is rows of cells to be printed in columns. The zero value has no header, and is for fields.
type Table struct {
	header []string
	rows   [][]span
}

// NewTable returns a table with these columns.
func NewTable(header ...string) *Table { return &Table{header: header} }

// Fields returns a field for each entry of a map, in order.
func Fields(values map[string]string) *Table {
	fields := &Table{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fields.Add(key, "= "+values[key])
	}
	return fields
}

// Len returns the number of rows, not counting the header.
func (t *Table) Len() int { return len(t.rows) }

// Add adds a row. An empty cell is shown as a dash.
func (t *Table) Add(cells ...any) {
	row := make([]span, len(cells))
	for i, cell := range cells {
		row[i].text = cmp.Or(words.OneLine(fmt.Sprint(cell)), "-")
		if i < len(t.header) {
			row[i].style = styleOf(t.header[i], row[i].text)
		}
	}
	t.rows = append(t.rows, row)
}

// Field adds a "name = value" row, unless the value is empty.
func (t *Table) Field(name string, value any) {
	if text := words.OneLine(fmt.Sprint(value)); text != "" {
		t.rows = append(t.rows, []span{{text: words.OneLine(name)}, {styleOf(name, text), "= " + text}})
	}
}

// lines sets the cells out, with padding between them.
func (t *Table) lines() [][]span {
	rows := t.rows
	if t.header != nil {
		header := make([]span, len(t.header))
		for i, label := range t.header {
			header[i] = span{Bold, words.OneLine(label)}
		}
		rows = append([][]span{header}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], textWidth(cell.text))
		}
	}
	lines := make([][]span, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			if lines[r] = append(lines[r], cell); i < len(row)-1 {
				lines[r] = append(lines[r], span{text: strings.Repeat(" ", widths[i]-textWidth(cell.text)+ColumnGap)})
			}
		}
	}
	return lines
}

// Table prints a table.
func (p *Printer) Table(t *Table) {
	var all []span
	for _, line := range t.lines() {
		all = append(append(all, line...), newline)
	}
	p.print(all...)
}

// List prints a table or, if it has no rows, a line that says so.
func (p *Printer) List(t *Table, none string) {
	if t.Len() == 0 {
		p.Linef("%s", none)
	} else {
		p.Table(t)
	}
}

// textWidth returns the number of a terminal's columns that text takes.
func textWidth(text string) (columns int) {
	for _, c := range text {
		columns += runeWidth(c)
	}
	return columns
}

func runeWidth(c rune) int {
	switch kind := width.LookupRune(c).Kind(); {
	case unicode.Is(unicode.Mn, c):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

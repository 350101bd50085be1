package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/bench"
	"github.com/drover-sched/drover/internal/cli/output"
)

func printBenchResult(p *output.Printer, result bench.Result) {
	p.Heading("%s: %s", result.Workload, result.Size)
	fields := &output.Table{}
	var series []bench.Figure
	for _, figure := range result.Figures {
		if figure.Of == "" {
			fields.Field("  "+figure.Name, figureText(figure))
		} else {
			series = append(series, figure)
		}
	}
	p.Table(fields)
	if len(series) > 0 {
		p.Table(figureGrid(series))
	}
}

// figureGrid sets figures out by name and by what they are of, with the longer of the two down the side.
func figureGrid(figures []bench.Figure) *output.Table {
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
	grid := output.NewTable(append([]string{""}, columns...)...)
	for _, row := range rows {
		line := []any{"  " + row}
		for _, column := range columns {
			line = append(line, cells[[2]string{row, column}])
		}
		grid.Add(line...)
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

package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
)

const (
	columnGap     = 2
	shortIDLength = 8
)

// table is rows of cells to be printed in columns.
type table [][]string

func newTable(header ...string) *table { return &table{header} }

func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = cmp.Or(oneLine(fmt.Sprint(cell)), "-")
	}
	*t = append(*t, row)
}

// field adds a "name = value" row, unless the value is empty.
func (t *table) field(name string, value any) {
	if text := fmt.Sprint(value); text != "" {
		t.add(name, "= "+text)
	}
}

func fieldsOf(values map[string]string) *table {
	fields := &table{}
	for _, key := range sortedKeys(values) {
		fields.add(key, "= "+values[key])
	}
	return fields
}

// table prints in one write, or a log that shares the terminal could land between two cells.
func (p *printer) table(t *table) {
	var whole bytes.Buffer
	columns := tabwriter.NewWriter(&whole, 0, 0, columnGap, ' ', 0)
	for _, row := range *t {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush()     // a buffer takes everything
	_, _ = whole.WriteTo(p) // the printer remembers a failure
}

// list prints a table that has a header, or else says that it has no rows.
func (p *printer) list(t *table, none string) {
	if len(*t) == 1 {
		p.linef("%s", none)
	} else {
		p.table(t)
	}
}

func (p *printer) heading(format string, args ...any) {
	p.linef("")
	p.linef(format, args...)
}

func (p *printer) json(value any) error {
	encoder := json.NewEncoder(p)
	encoder.SetIndent("", "    ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON, in the shape of the HTTP API")
}

// id shortens an ID to what people type.
func (s *session) id(full string) string {
	if s.verbose {
		return full
	}
	return full[:min(len(full), shortIDLength)]
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}

// clockText is timeText for news, which leaves out the date if that is today's.
func clockText(t time.Time) string {
	if t.Local().Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return timeText(t)
	}
	return t.Local().Format(time.TimeOnly)
}

func nanosText(nanos int64) string {
	if nanos == 0 {
		return ""
	}
	return timeText(time.Unix(0, nanos))
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// described returns "status (description)", or just the status.
func described(status, description string) string {
	if description == "" {
		return status
	}
	return status + " (" + description + ")"
}

// valueOf reads one of the API's optional fields.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

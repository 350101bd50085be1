package ui

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	pageRows = 50
	// maxChoices bounds a menu. Any other value can still be given in the address.
	maxChoices = 200
)

// page is the part of a list that is shown.
type page[T any] struct {
	Rows               []T
	First, Last, Total int    // First counts from 1
	Previous, Next     string // links, or ""
}

// paginate counts a list, and keeps the page that a query parameter names, or else the last.
func paginate[T any](v *visit, param string, list iter.Seq[T]) (p page[T]) {
	wanted, number := max(v.number(param, 1), 1), 0
	for item := range list {
		if p.Total%pageRows == 0 && number < wanted {
			number, p.First, p.Rows = number+1, p.Total+1, p.Rows[:0]
		}
		if p.Total++; len(p.Rows) < pageRows {
			p.Rows, p.Last = append(p.Rows, item), p.Total
		}
	}
	if number > 1 {
		p.Previous = v.with(param, strconv.Itoa(number-1))
	}
	if p.Last < p.Total {
		p.Next = v.with(param, strconv.Itoa(number+1))
	}
	return p
}

// mapRows works out the costly part of each row, for only those that are shown.
func mapRows[T, Row any](p page[T], row func(T) Row) page[Row] {
	rows := make([]Row, len(p.Rows))
	for i, item := range p.Rows {
		rows[i] = row(item)
	}
	return page[Row]{rows, p.First, p.Last, p.Total, p.Previous, p.Next}
}

// stretch is the part of a long list that a costly filter has been applied to.
type stretch struct {
	First, Last, Total int    // First counts from 1
	Next               string // a link to the following stretch, or from the last back to the first
}

func stretchOf(v *visit, total, size int) *stretch {
	skipped := min(v.number("skip", 0), total-1)
	s := &stretch{First: skipped + 1, Last: min(skipped+size, total), Total: total}
	s.Next = v.with("page", "", "skip", strconv.Itoa(s.Last%total))
	return s
}

func where[T any](list iter.Seq[T], wanted func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for item := range list {
			if wanted(item) && !yield(item) {
				return
			}
		}
	}
}

// filter is what the form above a list asks for.
type filter struct {
	Search     string
	Namespace  string   // or "*"
	Namespaces []string // to choose from
	Active     bool     // the list may have been narrowed
	folded     string
}

func (v *visit) filter() filter {
	f := filter{Search: strings.TrimSpace(v.query.Get("q")), Namespace: v.namespace()}
	f.folded = strings.ToLower(f.Search)
	for name := range v.query {
		f.Active = f.Active || name != "page" && v.query.Get(name) != "" && v.query.Get(name) != allNamespaces
	}
	caller := v.caller()
	for namespace := range v.st.Namespaces("") {
		if caller.SeesNamespace(namespace.Name) && (len(f.Namespaces) < maxChoices || namespace.Name == f.Namespace) {
			f.Namespaces = append(f.Namespaces, namespace.Name)
		}
	}
	return f
}

func (f filter) covers(namespace string) bool {
	return f.Namespace == allNamespaces || f.Namespace == namespace
}

// finds reports whether any of some texts holds the search, in either case.
func (f filter) finds(texts ...string) bool {
	return f.folded == "" || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), f.folded) })
}

// chip is a link that narrows a list to one value.
type chip struct {
	Label, Link string
	Count       int // 0 if it was not counted
	Current     bool
}

// chipsOf offers the values that occur, or with no counts all of them.
func chipsOf[T ~string](v *visit, param string, values []T, counts map[T]int) []chip {
	chosen := v.query.Get(param)
	chips := []chip{{Label: "all", Link: v.narrowed(param, ""), Current: chosen == ""}}
	for _, value := range values {
		if label := string(value); counts == nil || counts[value] > 0 || label == chosen {
			chips = append(chips, chip{label, v.narrowed(param, label), counts[value], label == chosen})
			chips[0].Count += counts[value]
		}
	}
	return chips
}

// pair is a row of a table of names and values.
type pair struct{ Name, Value string }

func pairsOf(table map[string]string) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if !yield(pair{name, table[name]}) {
				return
			}
		}
	}
}

package ui

import (
	"fmt"
	"strings"
)

// bar is a stacked bar. It is drawn with SVG attributes, as the content policy forbids inline styles.
type bar struct {
	Parts []barPart
	Label string // says the same in words
}

type barPart struct {
	Name     string
	Count    int
	Tone     string
	X, Width string // percentages
}

// barOf lays out the parts that are not 0. If they come to less than the whole, the rest stays empty.
func barOf(whole int, parts ...barPart) (b bar) {
	sum := 0
	for _, part := range parts {
		sum += part.Count
	}
	whole, sum = max(whole, sum), 0
	var labels []string
	for _, part := range parts {
		if part.Count > 0 {
			part.Tone, part.X, part.Width = toneOf(part.Name), percentText(sum, whole), percentText(part.Count, whole)
			b.Parts, labels = append(b.Parts, part), append(labels, numberText(part.Count)+" "+part.Name)
			sum += part.Count
		}
	}
	b.Label = strings.Join(labels, ", ")
	return b
}

func part(name string, count int) barPart { return barPart{Name: name, Count: count} }

func percentText(part, whole int) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(whole))
}

// gauge is how much of a resource is held.
type gauge struct{ Used, Total int }

// Percent is 0 where there is none of the resource.
func (g gauge) Percent() int {
	if g.Total <= 0 {
		return 0
	}
	return int(100 * float64(g.Used) / float64(g.Total))
}

// Shade is its colour, as on the map.
func (g gauge) Shade() int { return int(shadeOfUse(g.Percent())) }

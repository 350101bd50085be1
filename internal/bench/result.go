package bench

import "time"

// Result is what a workload measured.
type Result struct {
	Workload string
	Scale    float64
	Size     string // what was run, in words
	Figures  []Figure
}

// Figure is one measurement.
type Figure struct {
	// Of is the size, moment or list that it concerns, in a workload that
	// measures the same things of several.
	Of    string `json:",omitempty"`
	Name  string
	Unit  string   `json:",omitempty"`
	Value *float64 // nil if this platform cannot give it
}

func (r *Result) add(of string, figures ...Figure) {
	for _, figure := range figures {
		figure.Of = of
		r.Figures = append(r.Figures, figure)
	}
}

func number(name, unit string, value float64) Figure {
	return Figure{Name: name, Unit: unit, Value: &value}
}

func seconds(name string, d time.Duration) Figure { return number(name, "s", d.Seconds()) }

func millis(name string, d time.Duration) Figure { return number(name, "ms", d.Seconds()*1000) }

func rate(name string, count int, d time.Duration) Figure {
	return number(name, "per s", float64(count)/d.Seconds())
}

func mebibytes(name string, bytes uint64) Figure { return number(name, "MiB", float64(bytes)/(1<<20)) }

// unless withdraws the value if reading it failed.
func (f Figure) unless(err error) Figure {
	if err != nil {
		f.Value = nil
	}
	return f
}

// Package convert helps to turn Nomad's API shapes into drover's records, and back. An empty
// collection becomes nil, so that it is left out of a stored record and is null in JSON.
package convert

// List converts each item of a list.
func List[A, B any](items []A, each func(A) B) []B {
	if len(items) == 0 {
		return nil
	}
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = each(item)
	}
	return out
}

// Values converts each value of a map.
func Values[A, B any](entries map[string]A, each func(A) B) map[string]B {
	if len(entries) == 0 {
		return nil
	}
	out := make(map[string]B, len(entries))
	for key, entry := range entries {
		out[key] = each(entry)
	}
	return out
}

// OrZero returns what p points to, or the zero value for nil. So a block that was left
// out reads as an empty one, which validation then judges.
func OrZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// Package order has the comparisons that package cmp lacks.
package order

// FalseFirst compares two booleans as [cmp.Compare] does numbers, with false the lesser.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

package match

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

// quantity is a number in the base unit of its dimension.
type quantity struct {
	value     float64
	dimension string
}

var quantityForm = regexp.MustCompile(`^(-?[0-9.]+)\s*(Ki|Mi|Gi|Ti|Pi|Ei|[kKMGTPEm])?(B/s|B|Hz|W)$`)

var unitPrefixes = map[string]float64{
	"": 1, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50, "Ei": 1 << 60,
}

func parseQuantity(text string) (quantity, bool) {
	parts := quantityForm.FindStringSubmatch(text)
	if parts == nil {
		return quantity{}, false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	return quantity{number * unitPrefixes[parts[2]], parts[3]}, err == nil
}

// CompileWithUnits is Compile for device attributes, where "2 GiB" equals
// "2048 MiB" and cannot be compared with "2 GHz".
func CompileWithUnits(operator, right string) (Test, error) {
	want, hasUnit := parseQuantity(right)
	compares := slices.Contains([]string{"=", "==", "is", "!=", "not", "<", "<=", ">", ">="}, operator)
	if !hasUnit || !compares {
		return Compile(operator, right)
	}
	return func(left string, _ bool) bool {
		got, ok := parseQuantity(left)
		if !ok || got.dimension != want.dimension {
			return operator == "!=" || operator == "not"
		}
		return ordered(operator, cmp.Compare(got.value, want.value))
	}, nil
}

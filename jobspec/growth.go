package jobspec

import (
	"fmt"
	"math"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
)

const (
	maxBcryptCost   = 14 // about a second; each step doubles that
	maxPatternBytes = 64 << 10
)

// affordCall refuses a call that would break a limit before its result could
// be weighed. Most functions return about as much as they are given; the cases
// here can return, or do, far more.
func (e *evaluator) affordCall(name string, args []cty.Value) error {
	// The arguments have been converted since they were weighed, and their
	// types may be unified.
	all := cty.TupleVal(args)
	if _, err := weigh(all); err != nil {
		return err
	}
	if !all.IsWhollyKnown() {
		return nil // nor is the result
	}
	if resultElements(name, args) > maxElements {
		return errTooManyValues
	}
	if err := checkArguments(name, args); err != nil {
		return err
	}
	if e.callWork(name, args) > float64(e.workLeft) {
		return errTooMuchWork
	}
	return nil
}

func checkArguments(name string, args []cty.Value) error {
	switch name {
	case "bcrypt":
		if len(args) > 1 && number(args[1]) > maxBcryptCost {
			return fmt.Errorf("the cost is above the limit of %d", maxBcryptCost)
		}
	case "convert":
		return checkConversion(args[0], typeexpr.TypeConstraintFromVal(args[1]))
	case "format", "formatlist":
		return checkNumerals(cty.TupleVal(formattedAsNumbers(args)))
	case "parseint":
		if args[0].Type() == cty.String && size(args[0]) > maxDigits {
			return errTooManyDigits
		}
	case "regex_replace":
		if size(args[1]) > maxPatternBytes {
			return fmt.Errorf("the pattern is longer than the limit of %d KiB", maxPatternBytes>>10)
		}
	case "jsondecode":
		_, err := checkJSONLimits([]byte(args[0].AsString()))
		return err
	case "yamldecode":
		if yamlDepth(args[0].AsString()) > maxDepth {
			return errTooDeep
		}
	}
	return nil
}

// resultElements estimates the number of elements in a result.
func resultElements(name string, args []cty.Value) float64 {
	switch name {
	case "setproduct":
		product := 1.0
		for _, arg := range args {
			product *= max(length(arg), 1)
		}
		return product * float64(len(args))
	case "format", "formatlist":
		return occurrences(args[0], "%")
	case "split":
		return occurrences(args[1], args[0].AsString())
	case "csvdecode", "jsondecode":
		return occurrences(args[0], ",") / 10 // some commas are text
	}
	return 0
}

// callWork estimates the bytes in a result, or work that takes as long.
func (e *evaluator) callWork(name string, args []cty.Value) float64 {
	switch name {
	case "format", "formatlist":
		return formatWork(args, name == "formatlist")
	case "indent":
		return number(args[0]) * (occurrences(args[1], "\n") + 1)
	case "join":
		total := 0.0
		for _, list := range args[1:] {
			total += length(list)
		}
		return total * size(args[0])
	case "replace":
		return occurrences(args[0], args[1].AsString()) * size(args[2])
	case "regex_replace":
		return e.regexWork(args[0].AsString(), args[1].AsString(), args[2].AsString())
	case "distinct": // compares every pair
		return length(args[0]) * size(args[0]) / 4
	case "trim": // looks for each character in the set
		return size(args[0]) * size(args[1]) / 16
	case "rsadecrypt": // cubic in the size of the key
		return math.Pow(size(args[1])/32, 3)
	case "csvdecode":
		return (occurrences(args[0], "\n") + occurrences(args[0], ",")) * 8 * valueWork
	case "yamldecode":
		return size(args[0]) * yamlExpansion(args[0].AsString()) * valueWork
	}
	return 0
}

func size(v cty.Value) float64 {
	if v.Type() == cty.String && !v.IsNull() {
		return float64(len(v.AsString()))
	}
	work, _ := weigh(v) // the argument was within the limits when it was evaluated
	return float64(work)
}

func length(v cty.Value) float64 {
	if v.IsNull() || !v.CanIterateElements() {
		return 0
	}
	return float64(v.LengthInt())
}

func number(v cty.Value) float64 {
	f, _ := v.AsBigFloat().Float64()
	return f
}

func occurrences(text cty.Value, of string) float64 {
	return float64(strings.Count(text.AsString(), of))
}

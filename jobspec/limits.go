package jobspec

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
)

// The limits on one job file. docs/job-files.md repeats them.
const (
	maxFileBytes   = 8 << 20 // a JSON file, or one that file() reads
	maxHCLBytes    = 2 << 20
	maxHCLWords    = 500_000   // and symbols; HCL's lexer needs 100 bytes for each
	maxTextJoining = 6e9       // bytes that HCL copies to join the lines of strings, which is quadratic
	maxJSONMembers = 1_000_000 // of all objects and lists together
	maxNameBytes   = 1024      // an identifier
	maxDigits      = 16_384    // of a number, as reading them is quadratic
	maxExponent    = 1024      // of a number, in base 2, as in a float64
	maxDepth       = 256       // brackets, blocks and operators around one another
	maxBlocks      = 100_000   // written or generated
	maxElements    = 20_000    // in one value, at every depth; unifying their types is quadratic
	maxFaults      = 20        // reported at once

	maxWork   = 64 << 20 // bytes produced by all expressions together
	valueWork = 32       // what a value counts for besides its text

	// maxDuration is a backstop for work that is slow without being large.
	maxDuration = 10 * time.Second
)

var (
	errTooMuchWork   = fmt.Errorf("the job's expressions produce more than the limit of %d MiB", maxWork>>20)
	errTooSlow       = fmt.Errorf("the job takes longer to evaluate than the limit of %v", maxDuration)
	errTooDeep       = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	errTooManyBlocks = fmt.Errorf("the job has more than the limit of %d blocks", maxBlocks)
	errTooManyValues = fmt.Errorf("a value has more than the limit of %d elements", maxElements)
	errTooManyDigits = fmt.Errorf("a number has more than the limit of %d digits", maxDigits)
	errHugeNumber    = errors.New("a number is outside the limit of 1e-308 to 1e308")
)

// weigh returns the work that a value counts for, or the limit it breaks. Parts
// that share memory count each time, as they will when the value is written out.
func weigh(v cty.Value) (int, error) {
	var s scale
	err := s.addValue(v, 0)
	return s.elements*valueWork + s.textBytes, err
}

type scale struct{ elements, textBytes int }

func (s *scale) count(depth int) error {
	s.elements++
	switch {
	case depth > maxDepth:
		return errTooDeep
	case s.elements > maxElements:
		return errTooManyValues
	}
	return nil
}

func (s *scale) addValue(v cty.Value, depth int) error {
	if !v.IsKnown() || v.IsNull() || v.CanIterateElements() && v.LengthInt() == 0 {
		return s.addType(v.Type(), depth) // an empty list can have a huge type
	}
	if err := s.count(depth); err != nil {
		return err
	}
	switch {
	case v.Type() == cty.String:
		s.textBytes += len(v.AsString())
		return checkDigits(v.AsString())
	case v.Type() == cty.Number:
		return checkExponent(v)
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			if v.Type().IsMapType() || v.Type().IsObjectType() {
				s.textBytes += len(key.AsString())
			}
			if err := s.addValue(element, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scale) addType(t cty.Type, depth int) error {
	if err := s.count(depth); err != nil {
		return err
	}
	for _, inner := range innerTypes(t) {
		if err := s.addType(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func innerTypes(t cty.Type) (inner []cty.Type) {
	switch {
	case t.IsCollectionType():
		inner = append(inner, t.ElementType())
	case t.IsTupleType():
		inner = t.TupleElementTypes()
	case t.IsObjectType():
		for _, attribute := range t.AttributeTypes() {
			inner = append(inner, attribute)
		}
	}
	return inner
}

// checkExponent refuses a number such as 1e999999999, which is cheap to hold
// but takes hours to print.
func checkExponent(number cty.Value) error {
	if exp := number.AsBigFloat().MantExp(nil); exp > maxExponent || exp < -maxExponent {
		return errHugeNumber
	}
	return nil
}

// checkNumerals is checkExponent for the strings in a value that is about to
// be converted to numbers.
func checkNumerals(v cty.Value) error {
	return cty.Walk(v, func(_ cty.Path, v cty.Value) (bool, error) {
		if v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
			return true, nil
		}
		return false, checkNumeral(v.AsString())
	})
}

// checkDigits applies to every string, as HCL may take any for a number.
func checkDigits(text string) error {
	if text = strings.TrimLeft(text, "+-"); len(text)-len(strings.TrimLeft(text, "0123456789.")) > maxDigits {
		return errTooManyDigits
	}
	return nil
}

func checkNumeral(text string) error {
	if err := checkDigits(text); err != nil {
		return err
	}
	if number, err := cty.ParseNumberVal(text); err == nil {
		return checkExponent(number)
	}
	return nil
}

// checkConversion refuses to put huge numbers in a set, which prints its
// members in order to hash them.
func checkConversion(v cty.Value, to cty.Type) error {
	isNumber := func(t cty.Type) bool { return t == cty.Number }
	if typeHas(to, func(t cty.Type) bool { return t.IsSetType() && typeHas(t, isNumber) }) {
		return checkNumerals(v)
	}
	return nil
}

func typeHas(t cty.Type, match func(cty.Type) bool) bool {
	for _, inner := range innerTypes(t) {
		if typeHas(inner, match) {
			return true
		}
	}
	return match(t)
}

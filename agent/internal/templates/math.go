package templates

import (
	"math"
	"reflect"
	"strconv"
	"strings"
)

// mathFunctions are consul-template's. The left operand comes last, so that it
// can be piped in: 5 | subtract 2 is 3.
func mathFunctions() map[string]function {
	return map[string]function{
		"add":      arithmetic(func(a, b int64) int64 { return a + b }, func(a, b float64) float64 { return a + b }),
		"subtract": arithmetic(func(a, b int64) int64 { return a - b }, func(a, b float64) float64 { return a - b }),
		"multiply": arithmetic(func(a, b int64) int64 { return a * b }, func(a, b float64) float64 { return a * b }),
		"divide":   arithmetic(func(a, b int64) int64 { return a / b }, func(a, b float64) float64 { return a / b }),
		"modulo":   arithmetic(func(a, b int64) int64 { return a % b }, math.Mod),
		"minimum":  arithmetic(func(a, b int64) int64 { return min(a, b) }, math.Min),
		"maximum":  arithmetic(func(a, b int64) int64 { return max(a, b) }, math.Max),
	}
}

// operand is a number of any type, in both forms.
type operand struct {
	whole   int64
	float   float64
	inexact bool // it was given in floating point
}

func numeric(value any) (operand, bool) {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return operand{whole: v.Int(), float: float64(v.Int())}, true
	case v.CanUint():
		return operand{int64(v.Uint()), float64(v.Uint()), v.Uint() > math.MaxInt64}, true
	case v.CanFloat():
		return operand{int64(v.Float()), v.Float(), true}, true
	}
	return operand{}, false
}

// numberOf also reads text, as that is what env and variables give.
func numberOf(value any) (operand, error) {
	if text, ok := value.(string); ok {
		text = strings.TrimSpace(text)
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			value = whole
		} else if float, err := strconv.ParseFloat(text, 64); err == nil {
			value = float
		}
	}
	n, ok := numeric(value)
	if !ok {
		return n, failf("an argument of type %T is not a number", value)
	}
	return n, nil
}

func arithmetic(whole func(a, b int64) int64, float func(a, b float64) float64) function {
	return function{body: func(right, left any) (any, error) {
		a, err := numberOf(left)
		if err != nil {
			return nil, err
		}
		b, err := numberOf(right)
		if err != nil {
			return nil, err
		}
		if a.inexact || b.inexact {
			return float(a.float, b.float), nil
		}
		return whole(a.whole, b.whole), nil
	}}
}

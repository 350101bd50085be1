//go:build !unix

package overload

import "math"

func maxOpenFiles() int { return math.MaxInt32 }

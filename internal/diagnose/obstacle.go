package diagnose

import (
	"fmt"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/words"
)

func obstaclef(kind diagnosis.Kind, format string, args ...any) diagnosis.Obstacle {
	return saying(diagnosis.Obstacle{Kind: kind}, format, args...)
}

// saying returns the obstacle with its message set.
func saying(o diagnosis.Obstacle, format string, args ...any) diagnosis.Obstacle {
	o.Message = words.OneLine(fmt.Sprintf(format, args...))
	return o
}

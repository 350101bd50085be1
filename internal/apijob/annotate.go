package apijob

import (
	"maps"
	"strconv"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

// The annotations that Nomad's CLI knows, and colours.
const (
	forcesCreate      = "forces create"
	forcesDestroy     = "forces destroy"
	forcesInPlace     = "forces in-place update"
	forcesReplacement = "forces create/destroy update"
)

// Annotate adds to a diff what a dry run found that it would do to each group's
// allocations. A change that affects no allocation is not said to force anything.
func Annotate(diff *api.JobDiff, changes map[string]structs.GroupChanges) {
	for _, group := range diff.TaskGroups {
		change := changes[group.Name]
		group.Updates = updates(change)
		for _, field := range group.Fields {
			if field.Name == "Count" {
				field.Annotations = countAnnotations(field)
			}
		}
		for _, task := range group.Tasks {
			task.Annotations = taskAnnotations(task.Type, change)
		}
	}
}

func updates(change structs.GroupChanges) map[string]uint64 {
	counts := map[string]uint64{
		"create":                uint64(change.Place),
		"destroy":               uint64(change.Stop),
		"migrate":               uint64(change.Migrate),
		"in-place update":       uint64(change.InPlace),
		"create/destroy update": uint64(change.Destructive),
		"canary":                uint64(change.Canary),
		"ignore":                uint64(change.Ignore),
	}
	maps.DeleteFunc(counts, func(_ string, count uint64) bool { return count == 0 })
	return table(counts)
}

func countAnnotations(count *api.FieldDiff) []string {
	// A group that is added or deleted has "" on one side, which reads as 0.
	was, _ := strconv.Atoi(count.Old)
	is, _ := strconv.Atoi(count.New)
	switch {
	case is > was:
		return []string{forcesCreate}
	case is < was:
		return []string{forcesDestroy}
	}
	return nil
}

func taskAnnotations(diffType string, change structs.GroupChanges) []string {
	switch {
	case diffType == diffNone:
		return nil
	case change.Destructive+change.Canary > 0:
		return []string{forcesReplacement}
	case change.InPlace > 0:
		return []string{forcesInPlace}
	case diffType == diffAdded && change.Place > 0:
		return []string{forcesCreate}
	case diffType == diffDeleted && change.Stop > 0:
		return []string{forcesDestroy}
	}
	return nil
}

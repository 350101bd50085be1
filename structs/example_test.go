package structs_test

import (
	"errors"
	"fmt"

	"github.com/drover-sched/drover/structs"
)

// A job needs only an ID and a group with a task. A server fills in the same
// defaults, and refuses a job with the same list of problems.
func ExampleJob_Validate() {
	job := &structs.Job{ID: "web", Priority: 200, Groups: []*structs.Group{{
		Name: "app", Count: 3,
		Tasks: []*structs.Task{{Name: "main", Driver: "docker", Resources: structs.Resources{MemoryMB: 4}}},
	}}}
	job.SetDefaults()

	err := job.Validate()
	fmt.Println(errors.Is(err, structs.ErrInvalid))
	fmt.Println(err)
	// Output:
	// true
	// job "web" is invalid:
	//   * priority: 200 is out of range; use 1 to 100
	//   * group "app" > task "main" > resources > memory: 4 is out of range; use 10 to 1073741824
}

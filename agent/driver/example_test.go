package driver_test

import (
	"errors"
	"fmt"

	"github.com/drover-sched/drover/agent/driver"
)

// An error from Start fails the task for good, unless the driver marks it as one that may pass.
func ExampleTransient() {
	pull := driver.Transient(errors.New("the registry is down"))
	err := fmt.Errorf("fetching the image: %w", pull)
	fmt.Println(err)
	fmt.Println(driver.IsTransient(err), driver.IsTransient(errors.New("no such image")))
	// Output:
	// fetching the image: the registry is down
	// true false
}

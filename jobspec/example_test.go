package jobspec_test

import (
	"fmt"
	"log"

	"github.com/drover-sched/drover/jobspec"
)

func ExampleLoad() {
	job, err := jobspec.Load("testdata/shop.nomad.hcl", jobspec.Options{Vars: []string{"replicas=3"}})
	if err != nil {
		log.Fatal(err)
	}
	web := job.Group("web")
	fmt.Println(job.ID, job.Type, web.Count, web.Tasks[0].Env["GREETING"])
	// Output: shop service 3 hello from shop
}

func ExampleParse() {
	_, err := jobspec.Parse("shop.nomad.hcl", []byte(`job "shop" {
  group "web" {
    cuont = 3
  }
}`), jobspec.Options{})
	fmt.Println(err)
	// Output: shop.nomad.hcl:3: group has no argument "cuont" (did you mean "count"?)
}

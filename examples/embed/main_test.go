//go:build unix

package main

func Example() {
	main()
	// Output:
	// greet.echo[0] is complete
	// Hello from n1
}

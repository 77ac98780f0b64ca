// Command tiny stands in for every program of a release. It imports nothing, so it compiles quickly for any platform.
package main

var name, stamps string

func main() { println(name, stamps) }

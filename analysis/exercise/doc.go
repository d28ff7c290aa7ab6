// Package exercise checks answers to the exercises of the course in
// notebooks/course.
//
// An answer is a function, and an exercise has that function's name:
//
//	show.Markdown(exercise.Check("update", update))
//
// [Check] calls the function on a few small cases that can be worked by hand. It
// reports the first that fails, and names the mistake if it is a common one.
package exercise

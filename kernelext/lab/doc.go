// Package lab installs, starts and drives JupyterLab and the Go kernel. It is
// what the commands lab, run, kernel and doctor call.
//
// All that it installs lives in the cache folder ($BELIEFSCOPE_HOME), is made
// once, under a lock, and is shared by every checkout. Cells always compile
// against the checkout around the current folder; outside one, against the
// sources embedded in the program.
//
// To run a notebook from Go, call [Prepare], [ReadNotebook] and [Kernel.Run].
// That needs neither Python nor Jupyter. Cells may be changed or added before
// the run, and hold their outputs after it.
package lab

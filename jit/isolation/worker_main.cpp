// The worker executable. Its code is in the library, so that both sides run the very same build.
extern "C" int wavejit_internal_worker_main();

int main() { return wavejit_internal_worker_main(); }

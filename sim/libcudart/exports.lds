libcudart.so.13 {
  global: cuda[A-Z]*; __cuda[A-Z]*;
  local: *;
};

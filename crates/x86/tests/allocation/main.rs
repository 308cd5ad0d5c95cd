mod checker;
mod moves;

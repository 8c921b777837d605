# First names that are usually of one gender, model-written.
male: >-
  Aaron Abel Adam Ahmed Alan Albert Anders Andrew Anton Arjun Arthur Basil Ben Boris Bruno Carlos Cedric Colin Conrad
  Daniel David Dennis Diego Dmitri Edgar Edwin Elias Emil Ernest Felix Fergus Gavin George Gordon Hamid Hector Henry
  Hugo Ian Igor Isaac Ivan Jacob Jasper Jonas Kenji Kofi Lars Leon Louis Luke Marco Martin Mateo Miles Nathan Neil
  Nigel Omar Oscar Otto Pablo Patrick Peter Quentin Rafael Ralph Ravi Rupert Samuel Simon Stefan Tariq Thomas Tobias
  Victor Vincent Walter Xavier Yusuf
female: >-
  Ada Agnes Aisha Alice Amara Amelia Anna Astrid Beatrice Bella Bianca Bridget Camilla Carmen Celia Chloe Clara Daphne
  Delia Diana Dora Edith Elena Elsa Emma Esther Eva Farah Fatima Fiona Flora Freya Gemma Gloria Greta Hannah Helen
  Hilda Ida Ines Ingrid Irene Isabel Joanna Judith Julia Keiko Laura Leila Lena Lucy Lydia Mabel Maria Marta Maya
  Miriam Nadia Naomi Nina Nora Olga Olivia Paula Petra Phoebe Priya Rachel Rita Rosa Ruth Sarah Sofia Stella Tessa
  Ursula Vera Wendy Yasmin Zoe
